import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NodesBody } from '../../../exporter/src/api/node-lists.ts';

const status = fc.constantFrom('running', 'success');
const row = fc.record(
  {
    status,
    end: fc.constant(1),
    event: fc.option(fc.record({ time: fc.nat(1) }), { freq: 2 }),
    segments: fc.array(fc.record({ status }), { maxLength: 2 }),
  },
  { requiredKeys: ['status', 'event', 'segments'] },
);
const body = fc.record({ latest: fc.nat(1), nodes: fc.array(row, { maxLength: 2 }) });

test('a response built on the previous one is plain JSON, and its ETag changes only when it does', async () => {
  const check = async (bodies) => {
    let last;
    for (const each of bodies) {
      const next = await NodesBody.of(structuredClone(each), last);
      expect(next.bytes.toString()).toBe(JSON.stringify(each));
      if (last) expect(next.etag === last.etag).toBe(next.bytes.equals(last.bytes));
      last = next;
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(body, { minLength: 10 }), check), {
    seed: 9736,
    numRuns: 300,
  });
});
