import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { recording } from '../lab/played-bus.ts';
import { makeTempDir } from '../lab/processes.ts';
import { Metered } from '../support/metered.ts';
import { runningForTest } from '../support/running.ts';
import { MILLI, Scene } from '../support/scene.ts';

const HOUR = 3600;
const MISSED = 'salt_node_highstates_missed';

/** Highstates in which the first state always changes something, and the others never do. */
function highstateEvents(millis, nodes, { dry = false } = {}) {
  const scene = new Scene();
  scene.job(Math.round(millis) * MILLI, { sls: 'app', nodes }, 'state.highstate');
  const events = structuredClone(scene.take());
  for (const { data } of events) {
    data.arg = data.fun_args = [{ __kwarg__: true, test: dry }];
    Object.values(data.return ?? {}).forEach((state, index) => (state.changes = index === 0 ? { diff: 'x' } : {}));
  }
  return events;
}
async function hourly(metered, hours, nodes, options) {
  for (let hour = 0; hour < hours; hour++) {
    const start = metered.player.now;
    metered.play(highstateEvents(start, nodes, options));
    await metered.idle(HOUR - (metered.player.now - start) / 1000);
  }
  return metered;
}
const removeKey = (metered, id) => {
  const scene = new Scene();
  scene.fire(Math.round(metered.player.now) * MILLI, 'salt/key', { act: 'delete', id, result: true });
  return metered.play(scene.take());
};

test('every state of the recorded highstates is counted by SLS, however few the trace keeps, and no dry one', async () => {
  const metered = new Metered({}, { maxStateBytes: 0 });
  const events = metered.eventsOf('scheduled-highstates');
  const states = events.flatMap(({ data }) => (data.schedule && data.return ? Object.values(data.return) : []));
  metered.play(events).incident('dry-run');
  const sum = async (name, isWanted = () => true) =>
    (await metered.series(name)).filter(isWanted).reduce((total, { value }) => total + value, 0);
  expect(states.length).toBeGreaterThan(15);
  for (const sls of new Set(states.map((state) => state.__sls__))) {
    const own = states.filter((state) => state.__sls__ === sls);
    const seconds = own.reduce((total, { duration = 0 }) => total + duration / 1000, 0);
    expect(await sum('salt_sls_states_total', (each) => each.sls === sls)).toBe(own.length);
    expect(await sum('salt_sls_duration_seconds_total', (each) => each.sls === sls)).toBeCloseTo(seconds, 3);
  }
  expect(await sum('salt_sls_results_total', ({ result }) => result === 'failure')).toBe(5);
});

test('a state that changes three times in a row is recurring, on the nodes that still have keys', async () => {
  const metered = await hourly(new Metered(), 2, ['web1', 'web2']);
  const drifted = () => metered.list('salt_drifted_nodes', 'kind', 'value');
  const recurring = () => metered.list('salt_state_recurring_nodes', 'sls', 'state', 'function', 'value');
  expect(await drifted()).toEqual(['failing 0', 'pending 0', 'recurring 0']);
  await hourly(metered, 1, ['web1', 'web2']);
  expect(await recurring()).toEqual(['app configure part 0 file.managed 2']);
  await removeKey(metered, 'web2').idle(5);
  expect(await recurring()).toEqual(['app configure part 0 file.managed 1']);
  expect(await drifted()).toEqual(['failing 0', 'pending 0', 'recurring 1']);
});

test('only a node that had regular highstates misses them: not one that never did, or whose key is gone', async () => {
  const metered = await hourly(new Metered(), 5, ['going', 'stopped', 'removed']);
  await hourly(metered.crash(), 1, ['going', 'once']);
  await hourly(removeKey(metered, 'removed'), 1, ['going']);
  await hourly(metered.crash(), 1, ['stopped'], { dry: true });
  await metered.idle(60);
  expect(await metered.list(MISSED, 'node', 'value')).toEqual(['going 2', 'stopped 4']);
  expect(await metered.list('salt_node_highstate_interval_seconds', 'value')).toEqual(['3600', '3600']);
  const ages = await metered.series('salt_node_highstate_age_seconds');
  expect(Object.fromEntries(ages.map(({ node, value }) => [node, Math.floor(value / HOUR)]))).toEqual({
    going: 2,
    once: 3,
    stopped: 4,
  });
});

test('a key that leaves the PKI folder with no event counts as removed', async () => {
  const pkiDir = makeTempDir('pki');
  mkdirSync(join(pkiDir, 'minions'));
  for (const node of ['web1', 'web2']) writeFileSync(join(pkiDir, 'minions', node), '');
  const metered = await hourly(new Metered({ pkiDir }), 5, ['web1', 'web2', 'behind-syndic']);
  expect(await metered.list(MISSED, 'node')).toEqual(['behind-syndic', 'web1', 'web2']);
  await metered.idle(60);
  rmSync(join(pkiDir, 'minions', 'web2'));
  expect(await metered.crash().list(MISSED, 'node')).toEqual(['behind-syndic', 'web1']);
});

test('highstates are not missed while the master cannot be read, but a short restart forgets none', async () => {
  const metered = await (await hourly(new Metered(), 5, ['web1'])).idle(3.5 * HOUR);
  expect(await metered.wait(300).crash().list(MISSED, 'value')).toEqual(['4']);
  metered.connected(false);
  await metered.idle(24 * HOUR);
  metered.connected(true);
  expect(await (await metered.idle(1.5 * HOUR)).list(MISSED, 'value')).toEqual(['1']);
});

test('a highstate that a crash took from the metrics is still in history', async () => {
  const metered = await (await hourly(new Metered(), 5, ['web1'])).idle(5 * HOUR);
  await metered.play(highstateEvents(metered.player.now, ['web1'])).store.commit();
  await metered.crash().fleet.refresh();
  expect(await metered.list(MISSED, 'value')).toEqual(['0']);
});

test('a scrape gets the last answer while history is slow or failing, and asks nothing itself', async () => {
  const metered = await hourly(new Metered(), 3, ['web1']);
  const gauges = vi.spyOn(metered.store.history, 'gauges').mockRejectedValueOnce(new Error('disk I/O error'));
  await expect(hourly(metered, 1, ['web2'])).rejects.toThrow('disk I/O error');
  gauges.mockReturnValue(new Promise(() => {}));
  for (let tries = 0; tries < 3; tries++) void metered.wait(60).fleet.refresh();
  expect(await metered.list('salt_state_recurring_nodes', 'value')).toEqual(['1']);
  expect(gauges).toHaveBeenCalledTimes(2);
});

test('the exporter shows drift by itself, and in its first scrape after a kill', async () => {
  const running = await runningForTest();
  const failing = 'salt_drifted_nodes{master="salt",kind="failing"}';
  await running.feed(recording('incidents/scheduled-highstates'));
  await expect.poll(() => running.metric(failing)).toBe(1);
  await sleep(1000);
  await running.exporter.kill();
  await running.startAgain();
  expect(await running.metric(failing)).toBe(1);
  expect(await running.metric('salt_node_highstate_failures')).toBe(5);
  expect(await running.metric('salt_node_highstate_age_seconds')).toBeGreaterThan(0);
});
