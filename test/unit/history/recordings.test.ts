import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { jobsInRun } from '../../../exporter/src/trees/state-run.ts';
import { allWork } from '../../../exporter/src/trees/tree.ts';
import { decodeBus } from '../../lab/bus.ts';
import { Player } from '../../support/player.ts';
import { openHistory } from '../../support/history/fixtures.ts';

const RECORDINGS = new URL('../../recordings/', import.meta.url);

/** Plays recordings of real Salt into one history, each to an exporter of its own. */
function play(...names: string[]) {
  const history = openHistory();
  const traces = names.map((name) => {
    const player = new Player();
    player.pipeline.addOutputs({
      stage: 'history',
      stateRunEnded: (stateRun) => history.add(stateRun),
      traceClosed: ({ trace }) => history.writer.link(jobsInRun(trace)),
    });
    return player.play(decodeBus(readFileSync(new URL(`${name}.bus`, RECORDINGS)))).waitOut().closed;
  });
  const runs = traces.map((closed) => closed.find(({ tree }) => tree.kind === 'orchestration')?.tree);
  return { ...history, traces: traces.flat(), runs };
}

it('finds the state that fails in each scheduled highstate, and counts a second reading of them once', () => {
  const { reader } = play('incidents/scheduled-highstates', 'incidents/scheduled-highstates');
  expect(reader.drift({}).drift).toMatchObject([{ node: 'n3', sls: 'common', state: 'ntp', kind: 'failing' }]);
  expect(reader.changes({}).changes).toMatchObject(['n3', 'n2', 'n1'].map((node) => ({ node, changed: ['diff'] })));
  expect(reader.states({ sort: 'failures' }).states[0]).toMatchObject({ state: 'ntp', failures: 5 });
});

it('takes a dry run as pending drift, and as no change', () => {
  const { reader } = play('incidents/dry-run');
  expect(reader.drift({}).drift).toMatchObject([{ node: 'n1', state: 'motd', kind: 'pending' }]);
  expect([reader.changes({}).changes, reader.states({}).states]).toEqual([[], []]);
});

it('leads from a good upgrade to the nested step and state that stopped the next', () => {
  const { reader, runs } = play('incidents/upgrade-succeeds', 'incidents/upgrade-stops-at-n2');
  const { differences } = reader.compare(runs[0]!, runs[1]!, {});
  expect(differences.filter(({ difference }) => difference === 'newly_failing')).toMatchObject([
    { within: [], step: 'Deploy node n2', state: null, nodes: ['n2'] },
    { within: ['Deploy node n2'], step: 'Install', state: null, nodes: ['n2'] },
    { within: ['Deploy node n2'], step: 'Install', state: 'start kubelet', nodes: ['n2'] },
  ]);
  expect(differences.filter(({ state }) => state === null)).toHaveLength(2);
});

it.each(readdirSync(new URL('salt-3008', RECORDINGS)).flatMap((file) => /^(.*)\.bus$/.exec(file)?.[1] ?? []))(
  'has the states that the trace of %s counts, each change under its run, and no difference of a run from itself',
  (name) => {
    const { reader, traces } = play(`salt-3008/${name}`);
    const { changes } = reader.changes({ limit: 10_000 });
    for (const { tree, root, traceId } of traces) {
      expect(reader.compare(tree, tree, {})).toMatchObject({ differences: [], note: null });
      for (const job of allWork(tree)) {
        for (const { node, counts } of job.kind === 'job' ? job.nodes : []) {
          if (counts) expect(reader.nodeStates(job.jid, node)?.states).toHaveLength(counts.total);
        }
        for (const row of changes.filter(({ jid }) => jid === job.jid)) {
          expect(row).toMatchObject({ run: root.jid, traceId });
        }
      }
    }
  },
);
