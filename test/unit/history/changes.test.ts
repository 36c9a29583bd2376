import { describe, expect, it } from 'vitest';
import { allPages, at, jobOf, openHistory, stateRun } from '../../support/history/fixtures.ts';

const upgrade = {
  outcome: 'changed',
  sls: 'web',
  function: 'pkg.latest',
  name: 'nginx',
  changed: ['nginx', 'libssl'],
  packages: [
    { name: 'nginx', old: '1.22', new: '1.24' },
    { name: 'libssl', old: '', new: '3.0' },
  ],
} as const;

it('lists what real runs changed, newest first, with the keys and package versions', () => {
  const { reader } = openHistory([
    stateRun(1, { motd: 'changed', nginx: 'unchanged' }),
    stateRun(2, { motd: 'unchanged', nginx: upgrade }),
    stateRun(3, { motd: 'changed', nginx: 'would_change' }, { dry: true }),
  ]);
  const { changes, next } = reader.changes({});
  expect(changes.map(({ state }) => state)).toEqual(['nginx', 'motd']);
  expect(next).toBeNull();
  expect(changes[0]).toEqual({
    time: at(2),
    node: 'web1',
    master: 'main',
    run: 'j2',
    jid: 'j2',
    user: 'root',
    traceId: 'trace-j2',
    result: 'success',
    sls: 'web',
    state: 'nginx',
    function: 'pkg.latest',
    name: 'nginx',
    changed: ['nginx', 'libssl'],
    packages: [upgrade.packages[1], upgrade.packages[0]],
    values: {},
    reason: null,
  });
});

it('lists a state that failed only if it changed something', () => {
  const { reader } = openHistory([stateRun(1, { a: 'failed', b: { outcome: 'failed', changed: ['pid'] } })]);
  expect(reader.changes({}).changes).toMatchObject([{ state: 'b', result: 'failure', reason: 'b broke' }]);
});

it('gives the values that the settings opt in', () => {
  const { reader } = openHistory([stateRun(1, { a: { outcome: 'changed', changes: { mode: '0644' } } })]);
  expect(reader.changes({}).changes[0].values).toEqual({ mode: '0644' });
});

it('finds the changes to a package, and not the other changes of its state', () => {
  const other = { ...upgrade, packages: [upgrade.packages[0]] };
  const { reader } = openHistory([stateRun(1, { nginx: upgrade }), stateRun(2, { nginx: other })]);
  for (const glob of ['libssl', 'lib*']) {
    expect(reader.changes({ package: [glob] }).changes.map(({ jid }) => jid)).toEqual(['j1']);
  }
});

it('has both ends of the window in it, to the millisecond', () => {
  const { reader } = openHistory(
    [1, 2, 3].map((hour) => stateRun(hour, { a: 'changed' }, { time: at(hour) * 1000 + 999 })),
  );
  const jids = (query) => reader.changes(query).changes.map(({ jid }) => jid);
  expect(jids({ from: at(2), to: at(2) })).toEqual(['j2']);
  expect(jids({ from: at(1) + 1, to: at(3) - 1 })).toEqual(['j2']);
  expect(jids({})).toEqual(['j3', 'j2', 'j1']);
});

describe('the link', () => {
  const linked = jobOf('j1', { run: 'o1', user: 'ana', orchestrations: ['deploy', 'inner'], metadata: { build: 7 } });
  const final = { run: 'o1', jid: 'j1', user: 'ana', traceId: 'trace-o1' };

  it('gives a row its run, trace and user once it is final, in every question', () => {
    const { reader, writer } = openHistory([stateRun(1, { a: { outcome: 'failed', changed: ['pid'] } })]);
    writer.link([linked, jobOf('unknown')]);
    for (const query of [{ user: ['ana'] }, { orchestration: ['inner'] }, { metadata: ['build=7'] }]) {
      expect(reader.changes(query).changes).toMatchObject([final]);
      expect(reader.drift(query).drift).toMatchObject([final]);
      expect(reader.states(query).states).toHaveLength(1);
    }
    expect(reader.states({ user: ['root'] }).states).toEqual([]);
  });

  it('stays when a late return guesses otherwise, or a backfill meets the job alone', () => {
    const { reader, writer, add } = openHistory([stateRun(1, { a: 'changed' })]);
    writer.link([linked]);
    add(stateRun(1, { a: 'changed' }, { node: 'web2', job: jobOf('j1', { run: 'other' }) }));
    writer.link([jobOf('j1')]);
    expect(reader.changes({}).changes).toMatchObject([final, final]);
  });
});

it('keeps a cursor right while newer and older rows are added', () => {
  const { reader, add } = openHistory([2, 3].map((hour) => stateRun(hour, { a: 'changed', b: 'changed' })));
  const first = reader.changes({ limit: 3 });
  add(stateRun(4, { a: 'changed' }), stateRun(1, { a: 'changed' }));
  const rest = reader.changes({ cursor: first.next! });
  expect([...first.changes, ...rest.changes].map(({ jid, state }) => jid + state).join()).toBe('j3b,j3a,j2b,j2a,j1a');
});

it('finds rare rows among more results than one statement looks at', () => {
  const states = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`s${index}`, 'changed' as const]));
  const run = stateRun(0, states);
  const hours = Array.from({ length: 52 }, (_, hour) => hour);
  const { reader } = openHistory(
    hours.map((hour) => ({ ...run, job: jobOf(`j${hour}`), node: `n${hour}`, time: at(hour) * 1000 })),
  );
  const rows = allPages((cursor) => reader.changes({ state: ['s0', 's999'], limit: 103, cursor }), 'changes');
  expect(rows.map(({ jid, state }) => jid + state)).toEqual(hours.reverse().flatMap((h) => [`j${h}s999`, `j${h}s0`]));
}, 120_000);

it('finds the same changes of a node alone as among many, over weeks and across a pause', () => {
  const hours = [1, 24, 167, 168, 169, 336, 337, 2000];
  const runs = hours.flatMap((hour) =>
    Array.from({ length: 12 }, (_, node) => stateRun(hour, { a: 'changed', b: 'changed' }, { node: `n${node}` })),
  );
  const { reader } = openHistory(runs);
  const changesOf = (node) => allPages((cursor) => reader.changes({ node: [node], limit: 5, cursor }), 'changes');
  expect(changesOf('n3')).toHaveLength(2 * hours.length);
  expect(changesOf('n3')).toEqual(changesOf('n*').filter(({ node }) => node === 'n3'));
});
