import { describe, expect, it } from 'vitest';
import { MILLIS_OF_CODE, putDurationCodes } from '../../../exporter/src/history/tables/durations.ts';
import { Histograms } from '../../../exporter/src/history/states/histograms.ts';
import { STATE_SORTS } from '../../../exporter/src/contract/queries.ts';
import { encodeRecord, recordWithIds } from '../../../exporter/src/history/tables/records.ts';
import { Tally } from '../../../exporter/src/history/states/tally.ts';
import { wantedLists } from '../../../exporter/src/history/states/wanted-lists.ts';
import { at, jobOf, openHistory, stateRun } from '../../support/history/fixtures.ts';

const series = (node: string, outcomes: string) =>
  outcomes.split(' ').map((outcome, index) => stateRun(index + 1, { a: outcome }, { node }));

it('adds up a state over all nodes and real runs', () => {
  const { reader } = openHistory([
    stateRun(1, { a: { outcome: 'changed', millis: 2 } }),
    stateRun(2, { a: { outcome: 'failed', millis: 12 } }),
    stateRun(2, { a: { outcome: 'unchanged', millis: 4 } }, { node: 'web2' }),
    stateRun(3, { a: { outcome: 'unchanged', millis: 6 } }, { node: 'web5' }),
    stateRun(4, { a: { outcome: 'unchanged', millis: NaN } }),
    stateRun(5, { a: { outcome: 'failed', millis: 9000 } }, { dry: true, node: 'web3' }),
    stateRun(6, { a: 'skipped', b: 'blocked' }, { node: 'web4' }),
  ]);
  expect(reader.states({}).states).toEqual([
    {
      sls: 'base',
      state: 'a',
      function: 'file.managed',
      name: '/etc/a',
      nodes: 3,
      results: 5,
      changes: 1,
      failures: 1,
      flakyNodes: 0,
      totalSeconds: 0.024,
      medianSeconds: 0.005,
      maxSeconds: 0.012,
    },
  ]);
});

it('calls a node flaky once the state has gone from failure to success twice in the window', () => {
  const runs = [
    ...series('twice', 'failed unchanged failed skipped changed'),
    ...series('thrice', 'failed unchanged failed unchanged failed unchanged'),
    ...series('once', 'failed failed unchanged unchanged failed'),
    ...series('blocked', 'blocked unchanged failed skipped failed unchanged'),
  ];
  for (const { reader } of [openHistory(runs), openHistory(runs.toReversed())]) {
    expect(reader.states({}).states[0].flakyNodes).toBe(2);
    expect(reader.states({ from: at(2) }).states[0].flakyNodes).toBe(1);
  }
});

it('puts returns that came out of order within one hour back in order', () => {
  const runs = ['failed', 'unchanged', 'failed', 'unchanged'].map((a, index) => stateRun(index / 10, { a }));
  for (const order of [runs, runs.toReversed()]) {
    expect(openHistory(order).reader.states({}).states[0].flakyNodes).toBe(1);
  }
});

it('sorts by any of its numbers, largest first, and by totalSeconds unless told', () => {
  const took = (millis, outcome = 'unchanged') => ({ outcome, millis });
  const { reader } = openHistory([
    ...[1, 2, 3, 4].map((hour) =>
      stateRun(hour, {
        totalSeconds: took(900),
        flakyNodes: hour % 2 ? 'failed' : 'unchanged',
        failures: 'failed',
        changes: 'changed',
        results: 'unchanged',
        maxSeconds: took(hour === 1 ? 2000 : 1),
      }),
    ),
    stateRun(5, { results: 'unchanged', medianSeconds: took(1500), nodes: 'unchanged' }),
    stateRun(5, { nodes: 'unchanged' }, { node: 'web2' }),
  ]);
  for (const sort of STATE_SORTS) expect(reader.states({ sort, limit: 1 }).states[0].state).toBe(sort);
  expect(reader.states({}).states[0].state).toBe('totalSeconds');
});

it('gives later pages as they were at the first, though new runs have changed the order', () => {
  const took = (millis) => ({ outcome: 'unchanged', millis }) as const;
  const { reader, add } = openHistory([stateRun(1, { a: took(3), b: took(2), c: took(1) })]);
  const { next } = reader.states({ limit: 1 });
  add(stateRun(2, { c: took(500), d: took(1) }));
  expect(reader.states({ cursor: next! }).states).toMatchObject([{ state: 'b' }, { state: 'c', results: 1 }]);
});

it('counts the same from the totals of past days as from their records', () => {
  const run = (hour, node, more = {}) =>
    stateRun(
      hour,
      { a: { outcome: 'unchanged', millis: 1 + hour * node.length }, [node]: 'changed' },
      { node, ...more },
    );
  const runs = [1, 12, 25, 36, 49, 73].flatMap((hour) => ['a1', 'a22', 'b333'].map((node) => run(hour, node)));
  const late = [
    run(13, 'a1'),
    run(14, 'a1', { dry: true }),
    run(35, 'b333', { job: jobOf('j37'), copy: true }),
    run(37, 'b333'),
  ];
  const { reader, writer, database, add } = openHistory(runs);
  const cursor = reader.states({ limit: 1 }).next!;
  add(...late, run(97, 'a1'));
  writer.removeOldest(at(2));
  add(run(98, 'a1'));
  const queries = [{}, { node: ['a*'] }, { node: ['b*'] }, { from: at(30) }, { to: at(48) }, { cursor }];
  const withTotals = queries.map((query) => reader.states(query));
  expect(database.prepare('DELETE FROM history_days').run().changes).toBe(3);
  expect(withTotals).toEqual(queries.map((query) => reader.states(query)));
  expect(withTotals[0].states[0].results).toBe(19);
});

it('keeps every duration up to a week within 5% or 1 ms', () => {
  const durationCode = (millis) => {
    const codes = new Uint8Array(1);
    putDurationCodes(Float64Array.of(millis * 1000), codes, 0);
    return codes[0];
  };
  for (let millis = 0.01; millis < 7 * 86_400_000; millis *= 1.003) {
    expect(Math.abs(MILLIS_OF_CODE[durationCode(millis)] - millis)).toBeLessThan(Math.max(0.51, millis * 0.04));
  }
  expect(MILLIS_OF_CODE[durationCode(Infinity)]).toBeGreaterThan(7 * 86_400_000);
  expect(MILLIS_OF_CODE[durationCode(-1)]).toBeUndefined();
});

describe('where an ID differs in every run', () => {
  const listOf = (ids) => ({ rows: ids, identities: ids });
  const recordOf = (list, node, outcomes) => {
    const run = stateRun(list, outcomes);
    return recordWithIds(Buffer.from(encodeRecord(run, run.results), 'latin1'), { id: list, node, context: 1, list });
  };

  it('counts the same, though the lists do not all stay in memory', () => {
    const tally = new Tally(
      wantedLists(
        (list) => listOf([1, 100 + list]),
        (state) => state === 1,
      ),
      2,
    );
    ['failed', 'changed', 'failed', 'skipped', 'unchanged'].forEach((a, index) => {
      tally.add(recordOf(2 * index, 1, { a, b: 'changed' }));
      tally.add(recordOf(2 * index + 1, 2, { a: 'skipped', b: 'failed' }));
    });
    expect(tally.finish()).toMatchObject([{ state: 1, nodes: 1, changes: 1, failures: 2, flakyNodes: 1 }]);
  });

  it('refuses more states than fit in memory, and says how to narrow the question', () => {
    const histograms = new Histograms(
      wantedLists(
        () => listOf(Array.from({ length: 100_001 }, (_, state) => state)),
        () => true,
      ),
    );
    expect(() => histograms.add(recordOf(1, 1, {}))).toThrow('more than 100000 different states: narrow it with');
  });
});
