import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainVerdict } from '../../../exporter/src/salt/verdict.ts';
import { OPEN_STATES } from '../../../exporter/src/store/records/open-states.ts';

const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 8 }, { arbitrary, weight: 1 });
const time = fc.tuple(fc.integer({ min: 0, max: 2e15 }), rarely(fc.constant(0.5))).map(([at, part = 0]) => at + part);
const state = fc.record(
  {
    id: fc.string(),
    name: fc.string(),
    function: fc.constantFrom('', 'file.managed'),
    sls: fc.constantFrom('web', 'web', 'db', '', undefined),
    order: fc.nat(),
    start: time,
    end: time,
    timed: fc.constantFrom(true, true, true, false),
    verdict: fc.constantFrom(...['unchanged', 'changed', 'would_change', 'skipped'].map(plainVerdict), {
      ...plainVerdict('failed'),
      reason: 'No space left on device',
    }),
    sharesId: rarely(fc.constant(true)),
    attempts: rarely(fc.nat()),
    changes: rarely(fc.constant({ diff: '+x' })),
  },
  { noNullPrototype: true },
);

test('any states come back from the checkpoint as they were', () => {
  fc.assert(
    fc.property(fc.array(state), (states) => {
      expect(OPEN_STATES.decode(JSON.parse(JSON.stringify(OPEN_STATES.encode(states))))).toEqual(states);
    }),
    { seed: 3, numRuns: 300 },
  );
});

test('the arrays that format 3 has stored keep their meaning', () => {
  const stored = [
    [0, 1000, 20, 1, 'config', '/etc/a', 'file.managed', 'web'],
    [2, 5, 30, 0, 'nginx', 'nginx', 'service.running'],
    [3, -10, 0, 2, 'dump', 'pg_dump', 'cmd.run', 'db'],
  ];
  expect(OPEN_STATES.decode(stored)).toMatchObject([
    { order: 0, start: 1000, end: 1020, id: 'config', name: '/etc/a', sls: 'web', verdict: { outcome: 'changed' } },
    { order: 2, start: 1025, end: 1055, function: 'service.running', sls: 'web', verdict: { outcome: 'unchanged' } },
    { order: 3, start: 1045, end: 1045, timed: true, sls: 'db', verdict: { outcome: 'would_change' } },
  ]);
});
