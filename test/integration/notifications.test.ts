import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkNotifications } from '../../exporter/src/cli/doctor/notifications.ts';
import { recording } from '../lab/played-bus.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { startWebhook } from '../lab/webhook.ts';
import { cli } from '../support/cli.ts';
import { cacheJobs } from '../support/job-cache.ts';
import { runningForTest } from '../support/running.ts';
import { MILLI, Scene, SECOND } from '../support/scene.ts';

const PATIENCE = { timeoutMillis: 60_000 };

async function webhookForTest() {
  const webhook = await startWebhook();
  onTestFinished(webhook.stop);
  const accepted = () => webhook.requests.flatMap(({ status, body }) => (status === 200 ? body : []));
  const told = () => accepted().flatMap((body) => body.notifications ?? body);
  const toldOf = (event) => waitFor(event, () => told().find((body) => body.event === event), PATIENCE);
  return Object.assign(webhook, { accepted, told, toldOf });
}

async function notifying(...args) {
  const webhook = await webhookForTest();
  return [webhook, await runningForTest({ args, env: { SALTSCOPE_NOTIFY_URL: webhook.url } })];
}

const secondsAgo = (seconds) => Date.now() * MILLI - seconds * SECOND;
const DEPLOY = { sls: 'orch.deploy', steps: [{ id: 'install', sls: 'app', nodes: ['web1', 'web2'] }] };

test('a failed run is told once, through a hanging webhook and a kill, and Retry-After is honoured', async () => {
  const links = ['--external-url', 'https://ops.example.com', '--trace-url', 'https://t.example.com/{traceId}'];
  const [webhook, running] = await notifying(...links, '--notify-on', 'run.finished');
  webhook.status = 'hang';
  await running.feed(recording('salt-3007/failing-rollback'));
  await waitFor('a request', () => webhook.requests[0], PATIENCE);
  await running.drained();
  const logs = [running.exporter.logs()];
  await running.exporter.kill();

  Object.assign(webhook, { status: 429, headers: { 'Retry-After': '2' } });
  await running.startAgain();
  await waitFor('a refusal', () => running.exporter.logs().includes('will retry: HTTP 429'), PATIENCE);
  webhook.status = 200;
  const { text, run, id } = await webhook.toldOf('run.finished');
  const [refused, sent] = webhook.requests.slice(-2);
  expect(sent.at - refused.at).toBeGreaterThan(1990);
  expect(webhook.requests[0].body.id).toBe(id);
  expect(run).toEqual((await running.json('runs')).runs.find(({ jid }) => jid === run.jid));
  expect(run.reason).toBe('web2: start service: port 8080 is in use');
  expect(text.split('\n')).toEqual([
    expect.stringMatching(/^✗ `orch.failing` failed after .*1 failed/),
    'Error at `deploy › start service` on `web2`: `port 8080 is in use`',
    expect.stringMatching(/ollback `.*`: succeeded$/),
    expect.stringMatching(/^First suspect: none/),
    expect.stringMatching(/^Started by `\w+` on `salt` at .* UTC$/),
    `https://ops.example.com/runs/${run.jid}`,
    `Trace: https://t.example.com/${run.traceId}`,
  ]);
  expect(await running.metric('salt_failure_info{master="salt"')).toBe(2);

  await running.exporter.stop();
  logs.push(running.exporter.logs());
  await running.startAgain();
  expect([await running.metric('saltscope_notifications_waiting'), webhook.told().length]).toEqual([0, 1]);
  expect(logs.join()).not.toMatch(new RegExp(`made-up-secret|${new URL(webhook.url).host}`));
});

test('a storm is one digest, and the old runs of an import are not in it', async () => {
  const cache = makeTempDir('jobs');
  cacheJobs(cache, recording('salt-3007/failing-rollback', undefined, Date.now() - 3_600_000));
  const [webhook, running] = await notifying('--job-cache', cache);
  await waitFor('the import', () => running.exporter.logs().includes('import finished'), PATIENCE);
  expect((await running.json('problems')).problems).not.toEqual([]);
  webhook.status = 503;
  const scene = new Scene();
  const jids = Array.from({ length: 40 }, (_, index) => scene.run(secondsAgo(200 - 3 * index), DEPLOY).jid);
  await running.feed(scene.take());
  await running.closed();
  webhook.status = 200;
  await webhook.toldOf('run.finished');
  const [digest] = webhook.accepted();
  expect(digest.text).toMatch(/^40 notifications: 40 run.finished\n/);
  expect(digest.notifications.map(({ run }) => run.jid).sort()).toEqual(jids);
});

test('a slow step is told once, a problem when it opens and ends, and all a second apart', async () => {
  const [webhook, running] = await notifying(
    '--notify-on',
    'step.slow',
    '--notify-on',
    'problem.opened',
    '--notify-on',
    'problem.resolved',
  );
  const scene = new Scene();
  scene.run(secondsAgo(300), DEPLOY);
  await running.feed(scene.take());
  await running.closed();
  const { jid } = scene.run(secondsAgo(100), { ...DEPLOY, steps: [{ ...DEPLOY.steps[0], delay: 90 * SECOND }] });
  await running.feed(scene.take().filter(({ tag }) => !/\/ret(\/web2)?$/.test(tag)));
  const slow = await webhook.toldOf('step.slow');
  expect(slow).toMatchObject({ run: { jid }, step: { orchestration: 'orch.deploy', step: 'install' } });
  expect(slow.text).toMatch(
    /is slow: 1m .*\nStill running on `web2`\nStarted by `deployer`.*\nSee `saltscope watch \d+`$/,
  );

  const nodes = ['db1', 'db2'];
  scene.job(secondsAgo(20), { sls: 'db', nodes, failsOn: nodes });
  await running.feed(scene.take());
  await waitFor('the problem', async () => (await running.metric('salt_problem_nodes')) === 2, PATIENCE);
  await running.exporter.stop();
  await running.startAgain();
  scene.job(secondsAgo(10), { sls: 'db', nodes });
  await running.feed(scene.take());
  const { text, problem } = await webhook.toldOf('problem.resolved');
  expect(text).toMatch(/^✓ Resolved: `configure part 2` of `db` failed on 2 nodes from .*\nError was: `No space left/);
  expect(problem).toEqual((await running.json('problems')).problems[0]);
  expect(webhook.told().map(({ event }) => event)).toEqual(['step.slow', 'problem.opened', 'problem.resolved']);
  expect(webhook.requests[2].at - webhook.requests[1].at).toBeGreaterThan(990);
});

test('doctor sends a test only when asked to, and never shows the address', async () => {
  const webhook = await webhookForTest();
  const notifyUrlFile = join(makeTempDir('webhook'), 'url');
  writeFileSync(notifyUrlFile, `${webhook.url.replace('//', '//bot:p%40ss@')}\n`);
  const check = async (settings, sendsTest = true) =>
    (await checkNotifications({ notifyFormat: 'slack', ...settings }, sendsTest))[0];
  expect([await check({}, false), (await check({})).level]).toEqual([undefined, 'error']);
  expect([(await check({ notifyUrlFile }, false)).level, webhook.requests]).toEqual(['ok', []]);
  expect((await check({ notifyUrlFile })).level).toBe('ok');
  expect(webhook.requests).toMatchObject([
    { body: { text: expect.stringContaining('a test') }, authorization: `Basic ${btoa('bot:p@ss')}` },
  ]);
  const failures = [];
  for (const status of [404, 302]) {
    Object.assign(webhook, { status, headers: { Location: webhook.url } });
    failures.push(await check({ notifyUrlFile }));
  }
  failures.push(await check({ notifyUrl: 'hooks/made-up-secret' }), await check({ notifyUrlFile: webhook.url }));
  expect(failures.map(({ level, found }) => `${level} ${found}`)).toEqual([
    'error the webhook did not accept a test: HTTP 404',
    'error the webhook did not accept a test: HTTP 302',
    'error SALTSCOPE_NOTIFY_URL or notify-url: expected one URL that starts with http:// or https://',
    'error --notify-url-file takes a file, and not the address',
  ]);
});

test('a trace URL needs a place for the id', async () => {
  const { code, stderr } = await cli(['run', '--trace-url', 'https://t.example.com/trace/']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('expected a URL with {traceId}')]);
});
