import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Failures } from '../../exporter/src/fleet/failures.ts';
import { RunLabeller } from '../../exporter/src/fleet/run-labels.ts';
import { recorded, recording } from '../lab/played-bus.ts';
import { Player } from '../support/player.ts';
import { runningForTest } from '../support/running.ts';
import { MILLI, Scene, SCENE_START, SECOND } from '../support/scene.ts';

/** These tell of the clock, the process or the disk, and not of the events. */
const CHANGEABLE =
  /^(process_\w+|saltscope_(?:store_bytes|build_info)|salt_\w+_age_seconds|salt_node_last_seen\w+)(\{.*\})? .*$/gm;

function runs(...plans) {
  const scene = new Scene();
  plans.forEach((plan, index) =>
    scene.run(Date.now() * MILLI + (index - 10) * 60 * SECOND, { sls: 'orch.a', ...plan }),
  );
  return scene.take();
}
const step = (id, failsOn = []) => ({ id, sls: 'app', nodes: ['web1'], failsOn });

test('the page is as the golden file has it', async () => {
  const running = await runningForTest({ args: ['--node-expiry', '36500d', '--retention', '36500d', '--grace', '1s'] });
  await running.feed(recorded('salt-3007/ordered')).then(running.drained);
  const page = (await (await running.get('/metrics')).text()).replaceAll(running.bus.sourceUrl, 'ipc://bus');
  await expect(page.replace(CHANGEABLE, '$1 …')).toMatchFileSnapshot('metrics.golden.txt');
});

test('step names past the cap fold into one, and that is counted', async () => {
  const { feed, drained, metric } = await runningForTest({ args: ['--max-step-names', '3'] });
  await feed(runs({ steps: Array.from({ length: 10 }, (_, index) => step(`deploy ${index}`)) })).then(drained);
  expect(await metric('salt_steps_total')).toBe(10);
  expect(await metric('salt_steps_total{master="salt",orchestration="orch.a",step="__other__",result="success"}')).toBe(
    7,
  );
  expect(await metric('saltscope_labels_folded_total')).toBeGreaterThan(0);
});

test('a failure stands until a real run succeeds: a dry run neither raises nor clears it', () => {
  const scene = new Scene();
  const failures = new Failures(new RunLabeller([]), { node: 0, run: 0 });
  const failingAfter = (minute, failsOn, isDry) => {
    const at = SCENE_START + minute * 60 * SECOND;
    scene.run(at, { sls: 'orch.a', steps: [step('deploy', failsOn)] });
    const events = scene.take();
    events[0].data.fun_args[0].test = isDry;
    failures.closed(new Player().play(events).waitOut().closed[0], at / MILLI);
    return failures.current([], at / MILLI).some(({ runFailed }) => runFailed);
  };
  expect(failingAfter(0, ['web1'], true)).toBe(false);
  expect(failingAfter(5, ['web1'], false)).toBe(true);
  expect(failingAfter(10, [], true)).toBe(true);
  expect(failingAfter(15, [], false)).toBe(false);
});

test('per-node series can be turned off, and metadata can become a label', async () => {
  const { feed, drained, get } = await runningForTest({ args: ['--no-node-metrics', '--metadata-label', 'release'] });
  await feed(recording('demo/previous')).then(drained);
  const page = await (await get('/metrics')).text();
  expect(page).not.toContain('node="');
  expect(page).toMatch(/^salt_runs_total\{.*release="2\.13\.4".*result="success".* 1$/m);
});

test("a silent node's series expire", async () => {
  const { feed, drained, get } = await runningForTest({ args: ['--node-expiry', '2s'] });
  await feed(recording('salt-3007/adhoc')).then(drained);
  const withNodes = async () => (await (await get('/metrics')).text()).match(/^\w+(?=\{.*node=")/gm);
  // A key stays accepted however silent its minion is.
  await expect.poll(async () => [...new Set(await withNodes())]).toEqual(['salt_node_accepted']);
});

test('text from a minion stays inside its label', async () => {
  const { feed, drained, get } = await runningForTest();
  await feed(runs({ steps: [step('a"} 1\nforged_metric{b="')] })).then(drained);
  const page = await (await get('/metrics')).text();
  expect(page).toContain('step="a\\"} 1');
  expect(page).not.toMatch(/^forged_metric/m);
});

test('a bad event is counted and skipped, and the next is read', async () => {
  const { feed, drained, metric } = await runningForTest();
  await feed([{ tag: 'salt/job/1/new', data: 'no map' }, ...recording('salt-3007/ordered')]).then(drained);
  expect([await metric('saltscope_events_skipped_total'), await metric('salt_runs_total')]).toEqual([1, 1]);
});

test('through kills, a failure stays, late returns clear their nodes, and nothing is counted twice', async () => {
  const running = await runningForTest();
  const crash = async () => {
    // A batch is written twice a second.
    await sleep(1500);
    await running.exporter.kill();
    await running.startAgain();
  };
  const events = recording('incidents/master-restart');
  const runEnd = events.findIndex(({ tag }) => /^salt\/run\/\d+\/ret/.test(tag)) + 1;
  await running.feed(events.slice(0, runEnd)).then(running.closed).then(crash);
  expect(await running.metric('salt_unanswered_nodes')).toBe(3);
  await running.feed(events.slice(runEnd)).then(crash);
  await running.feed(events.slice(runEnd));
  expect(await running.metric('salt_unanswered_nodes')).toBe(0);
  expect(await running.metric('salt_run_late_returns')).toBe(3);
  expect(await running.metric('salt_run_failure_age_seconds')).toBeGreaterThan(0);
});

test("a node's status has its late return, and that it was not reached, also after a restart", async () => {
  const running = await runningForTest();
  const events = recording('incidents/master-restart');
  const runEnd = events.findIndex(({ tag }) => /^salt\/run\/\d+\/ret/.test(tag)) + 1;
  await running.feed(events.slice(0, runEnd)).then(running.closed);
  await running.feed(events.slice(runEnd));
  const linesOf = async (name) =>
    (await (await running.get('/metrics')).text()).match(new RegExp(`^${name}\\{.*`, 'gm'));
  const allLate = Array(3).fill(expect.stringContaining('late="true"'));
  await expect.poll(() => linesOf('salt_node_detail_info')).toEqual(allLate);
  await running.feed(recording('incidents/upgrade-succeeds', undefined, Date.now() + 60_000)).then(running.closed);
  await running.feed(recording('incidents/upgrade-stops-at-n2', undefined, Date.now() + 120_000)).then(running.closed);
  // Without n3's, which fail, and would replace its row.
  const highstates = recording('incidents/scheduled-highstates', undefined, Date.now() + 180_000);
  await running.feed(highstates.filter(({ data }) => data.tgt !== 'n3')).then(running.closed);
  await running.exporter.stop();
  await running.startAgain();
  await expect
    .poll(
      async () =>
        (await linesOf('salt_node_info'))
          ?.map((line) => /node="(\w+)".*status="(\w+)"/.exec(line).slice(1).join(' '))
          .sort(),
      { timeout: 20_000 },
    )
    .toEqual(['n1 success', 'n2 failure', 'n3 skip']);
});
