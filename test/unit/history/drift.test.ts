import { describe, expect, it } from 'vitest';
import { allPages, at, HOUR, jobOf, openHistory, START, stateRun } from '../../support/history/fixtures.ts';

const summary = (rows) =>
  rows.map((row) => `${row.state} ${row.kind} since ${(row.since - START) / HOUR} in ${row.run}`);

/** The drift after these runs, which has to be the same if they arrive newest first. */
function driftOf(...runs) {
  const [inOrder, reversed] = [runs, runs.toReversed()].map((each) => openHistory(each).reader.drift({}).drift);
  expect(reversed).toEqual(inOrder);
  return summary(inOrder);
}

/** One state's outcome each hour, from hour 1. `dry:` marks a dry run. */
const series = (outcomes: string) =>
  outcomes
    .split(' ')
    .map((each, index) => stateRun(index + 1, { a: each.replace('dry:', '') }, { dry: each.startsWith('dry:') }));

it.each([
  ['dry:would_change dry:would_change', 'pending since 1 in j2'],
  ['dry:would_change changed', undefined],
  ['dry:would_change dry:unchanged', undefined],
  ['dry:would_change unchanged dry:would_change', 'pending since 3 in j3'],
  ['failed unchanged failed failed', 'failing since 3 in j4'],
  ['failed changed', undefined],
  ['failed dry:unchanged', 'failing since 1 in j1'],
  ['unchanged dry:failed', undefined],
  ['changed changed', undefined],
  ['unchanged changed changed changed changed', 'recurring since 2 in j5'],
  ['changed changed changed unchanged', undefined],
  ['changed changed failed changed', undefined],
  ['changed dry:unchanged changed dry:would_change changed', 'recurring since 1 in j5'],
  ['changed changed changed dry:would_change', 'recurring since 1 in j3'],
  ['failed dry:would_change', 'failing since 1 in j1'],
  ['failed skipped blocked', 'failing since 1 in j1'],
  ['changed skipped changed blocked changed', 'recurring since 1 in j5'],
  ['dry:would_change skipped dry:blocked', 'pending since 1 in j1'],
  // A state with `test: True` is a dry run of that state.
  ['would_change', 'pending since 1 in j1'],
  ['failed would_change', 'failing since 1 in j1'],
])('after %s, a state is %s', (outcomes, expected) => {
  expect(driftOf(...series(outcomes))).toEqual(expected ? [`a ${expected}`] : []);
});

it('calls a command that runs and fails every time failing, and recurring once it succeeds', () => {
  const runs = [1, 2, 3].map((hour) => stateRun(hour, { a: { outcome: 'failed', changed: ['pid'] } }));
  expect(driftOf(...runs)).toEqual(['a failing since 1 in j3']);
  expect(driftOf(...runs, stateRun(4, { a: 'changed' }))).toEqual(['a recurring since 1 in j4']);
});

describe('a run that lacks the state', () => {
  const failed = stateRun(1, { a: 'failed', b: 'unchanged' });

  it('ends its drift if it is a real highstate', () => {
    expect(driftOf(failed, stateRun(2, { b: 'unchanged' }))).toEqual([]);
    expect(driftOf(failed, stateRun(2, { b: 'unchanged' }), stateRun(3, { a: 'failed' }))).toEqual([
      'a failing since 3 in j3',
    ]);
  });

  it.each([
    { highstate: false },
    { dry: true },
    { partial: true },
    { excludes: true },
    { node: 'web2' },
    { master: 'east' },
  ])('says nothing with %o', (more) =>
    expect(driftOf(failed, stateRun(2, { b: 'unchanged' }, more))).toEqual(['a failing since 1 in j1']),
  );

  it('says nothing of later states if it ends in a failure, as with failhard', () => {
    const before = stateRun(1, { gone: 'failed', stop: 'unchanged', later: 'failed', end: 'unchanged' });
    expect(driftOf(before, stateRun(2, { stop: 'failed' }))).toEqual([
      'later failing since 1 in j1',
      'stop failing since 2 in j2',
    ]);
  });
});

it('tells apart states that differ only in their name, or in text that was scrubbed', () => {
  const run = (hour, outcome, more) => stateRun(hour, { a: { outcome, ...more } }, { highstate: false });
  expect(driftOf(run(1, 'failed', { name: 'x' }), run(2, 'unchanged', { name: 'y' }))).toHaveLength(1);
  expect(driftOf(run(1, 'failed', { key: 'x' }), run(2, 'unchanged', { key: 'y' }))).toHaveLength(1);
});

it('filters by kind, and by a window that the series overlaps', () => {
  const { reader } = openHistory([
    stateRun(2, { a: 'failed' }),
    stateRun(4, { a: 'failed' }),
    stateRun(6, { b: 'would_change' }, { dry: true }),
  ]);
  const states = (query) => reader.drift(query).drift.map(({ state }) => state);
  expect(states({ kind: ['pending'] })).toEqual(['b']);
  expect(states({ from: at(3), to: at(3) })).toEqual(['a']);
  expect(states({ from: at(5) })).toEqual(['b']);
  expect(states({ to: at(1) })).toEqual([]);
});

it('pages through more nodes than one statement looks at, by node', () => {
  const nodes = Array.from({ length: 450 }, (_, index) => `web${index}`);
  const { reader } = openHistory(nodes.map((node) => stateRun(1, { b: 'failed', a: 'failed' }, { node })));
  const rows = allPages((cursor) => reader.drift({ limit: 431, cursor }), 'drift');
  expect(rows.map(({ node, state }) => node + state)).toEqual(nodes.sort().flatMap((node) => [`${node}a`, `${node}b`]));
});

describe('the gauges', () => {
  const on = (node, master, runs) =>
    runs.map((run) => ({ ...run, node, master, job: jobOf(`${master}-${run.job.jid}`) }));
  const { reader } = openHistory([
    ...on('web1', 'main', series('changed changed changed dry:would_change')),
    ...on('web2', 'main', series('changed changed changed').reverse()),
    ...on('web2', 'main', [stateRun(9, { b: 'failed', c: 'failed' }, { highstate: false })]),
    ...on('web1', 'east', series('dry:would_change')),
  ]);

  it('count nodes by kind and by the state that never converges, and give each last real highstate', () => {
    expect(reader.gauges()).toEqual({
      driftedNodes: [
        { master: 'east', kind: 'pending', nodes: 1 },
        { master: 'main', kind: 'failing', nodes: 1 },
        { master: 'main', kind: 'recurring', nodes: 2 },
      ],
      recurring: [{ master: 'main', sls: 'base', state: 'a', function: 'file.managed', nodes: 2 }],
      lastHighstates: ['web1', 'web2'].map((node) => ({ master: 'main', node, time: at(3) })),
    });
  });

  it('count only the nodes that they are given', () => {
    expect(reader.gauges([{ master: 'main', nodes: ['web1'] }])).toMatchObject({
      driftedNodes: [{ master: 'main', kind: 'recurring', nodes: 1 }],
      recurring: [{ nodes: 1 }],
      lastHighstates: [{ node: 'web1' }],
    });
  });
});
