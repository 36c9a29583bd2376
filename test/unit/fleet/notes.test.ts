import { expect, test } from 'vitest';
import { Metered } from '../../support/metered.ts';
import { fleet, MILLI, Scene } from '../../support/scene.ts';

function highstate(metered, nodes, failsOn) {
  const scene = new Scene();
  scene.job(
    Math.round(metered.player.now + 1) * MILLI,
    { sls: 'highstate', nodes, failsOn, target: '*' },
    'state.highstate',
  );
  return metered.play(scene.take());
}
const streaks = (metered) => metered.list('salt_node_highstate_failures', 'node', 'value');

test('between saves of the whole fleet, a crash neither loses a failure nor brings one back', async () => {
  const nodes = ['fixed', 'broken', 'removed', 'healthy'];
  const metered = highstate(new Metered(), nodes, ['fixed', 'removed']).write();
  const { all } = metered.notes;
  highstate(metered, nodes, ['broken', 'removed']);
  metered.fleet.sighted({ nodes: ['removed'], how: 'removed', at: 0 }, 'salt');
  expect(metered.write().notes.all).toBe(all);
  expect(JSON.stringify(metered.notes.recent)).not.toContain('healthy');
  for (let crashes = 0; crashes < 2; crashes++) {
    expect(await streaks(metered.crash().write())).toEqual(['broken 1']);
    expect(await metered.list('salt_node_accepted', 'node')).toEqual(['broken', 'fixed', 'healthy']);
  }
});

test('nothing is written while nothing changes', () => {
  const metered = highstate(new Metered(), ['web1'], ['web1']).wait(60).write().wait(60);
  expect(metered.fleet.dueNotes(false)).toEqual({});
});

test('when very many nodes fail at once, they are saved once, and not with each batch', async () => {
  const nodes = fleet(1001);
  const metered = highstate(highstate(new Metered(), nodes, []).write(), nodes, nodes).write();
  expect(metered.notes.recent.nodes).toEqual([]);
  expect(await metered.crash().list('salt_highstate_failing_nodes', 'value')).toEqual(['1001']);
});

test('the counters that have alerts survive a crash', async () => {
  const metered = new Metered();
  metered.health.traces.dropped.disk.value += 7;
  metered.write().health.errors.spans.value++;
  metered.write().crash();
  expect(await metered.list('saltscope_spans_dropped_total', 'reason', 'value')).toContain('disk 7');
  expect(await metered.list('saltscope_internal_errors_total', 'stage', 'value')).toContain('spans 1');
});
