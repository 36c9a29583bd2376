import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NodeList } from '../../../exporter/src/api/node-lists.ts';

const status = fc.constantFrom('running', 'success');
const row = fc.record({
  status,
  event: fc.option(fc.record({ time: fc.nat(1) }), { freq: 2 }),
  segments: fc.array(fc.record({ status }), { maxLength: 2 }),
});

test('a response built on the previous one is plain JSON, and its ETag changes only when it does', () => {
  const check = (lists) => {
    let last;
    for (const nodes of lists) {
      const next = new NodeList(structuredClone(nodes), last);
      expect(next.bytes.toString()).toBe(JSON.stringify({ nodes }));
      if (last) expect(next.etag === last.etag).toBe(next.bytes.equals(last.bytes));
      last = next;
    }
  };
  fc.assert(fc.property(fc.array(fc.array(row, { maxLength: 2 }), { minLength: 10 }), check), {
    seed: 9736,
    numRuns: 300,
  });
});
