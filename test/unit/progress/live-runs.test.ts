import { expect, test } from 'vitest';
import { LiveRuns } from '../../../exporter/src/progress/live-runs.ts';
import { Player } from '../../support/player.ts';
import { fleet } from '../../support/scene.ts';

const liveRuns = () => new LiveRuns(new Player().tracker, {}, () => 0);
const finished = (jid, nodes, name = 'deploy') => ({
  summary: { jid, kind: 'job', name, master: 'salt', node: null, status: 'success', endTime: 1 },
  rows: nodes.map((node) => ({ node })),
});
const runOfEach = (runs) => Object.fromEntries(runs.nodes().map(({ row, run }) => [row.node, run.jid]));

test('a node keeps the run that closed last, until that expires', () => {
  const runs = liveRuns();
  runs.remember(finished('later', ['web1']), 20);
  runs.remember(finished('earlier', ['web1', 'web2']), 10);
  expect(runOfEach(runs)).toEqual({ web1: 'later', web2: 'earlier' });
  runs.forget(15);
  expect(runOfEach(runs)).toEqual({ web1: 'later' });
});

test('past 100,000 rows, those of the oldest run are evicted', () => {
  const runs = liveRuns();
  runs.remember(finished('1', ['rerun', 'old']), 1);
  runs.remember(finished('2', ['rerun']), 2);
  runs.remember(finished('3', fleet(99_999)), 3);
  const { rerun, old, node1 } = runOfEach(runs);
  expect([rerun, old, node1]).toEqual(['2', undefined, '3']);
});
