import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Handover } from '../../../../exporter/src/sources/salt-api/handover.ts';

const BUS = Array.from({ length: 12 }, (_, index) => `event ${index}`);

test('each event is delivered once and in order, however the two streams take turns', () => {
  fc.assert(
    fc.property(fc.nat(BUS.length - 1), fc.infiniteStream(fc.boolean()), (subscribedAt, turns) => {
      const delivered = [];
      const [old, next] = [[...BUS], BUS.slice(subscribedAt)];
      const handover = new Handover(
        (event) => delivered.push(event),
        () => old.splice(0),
      );
      while (old.length + next.length > 0) {
        if (next.length === 0 || (old.length > 0 && turns.next().value)) handover.fromOld(old.shift());
        else handover.fromNew(next.shift());
      }
      expect(delivered).toEqual(BUS);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('streams that never overlap report a gap, and no buffered event is lost', () => {
  const delivered = [];
  const handover = new Handover(
    (event) => delivered.push(event),
    () => undefined,
  );
  handover.fromOld(BUS[0]);
  expect(handover.hasGap).toBe(false);
  handover.fromNew(BUS[5]);
  expect(handover.hasGap).toBe(true);
  handover.finish();
  expect(delivered).toEqual([BUS[0], BUS[5]]);
});
