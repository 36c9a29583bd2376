import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { encode } from '@msgpack/msgpack';
import { expect, onTestFinished, test, vi } from 'vitest';
import { jidTime } from '../../../../exporter/src/salt/clock.ts';
import { cacheBackfill } from '../../../../exporter/src/sources/job-cache/backfill.ts';
import { cacheSource } from '../../../../exporter/src/sources/job-cache/source.ts';
import { jidAt } from '../../../../exporter/src/sources/stored/timing.ts';

const PATIENCE = { timeout: 20_000 };
const ago = (seconds) => (Date.now() - seconds * 1000) * 1000 + 1;

function cache() {
  const parent = mkdtempSync(join(tmpdir(), 'saltscope-cache-'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  const root = join(parent, 'jobs');
  const dirOf = (jid) => join(root, createHash('sha256').update(jid).digest('hex').replace(/^../, '$&/'));
  const answer = (jid, node) => {
    mkdirSync(join(dirOf(jid), node));
    writeFileSync(join(dirOf(jid), node, 'return.p'), encode({ return: true, retcode: 0 }));
  };
  const publish = (at, minions, fun = 'test.ping') => {
    const jid = jidAt(at);
    mkdirSync(dirOf(jid), { recursive: true });
    writeFileSync(join(dirOf(jid), 'jid'), jid);
    writeFileSync(join(dirOf(jid), '.load.p'), encode({ jid, fun, arg: [], tgt: '*' }));
    writeFileSync(join(dirOf(jid), '.minions.p'), encode(minions));
    for (const name of ['.load.p', '']) utimesSync(join(dirOf(jid), name), at / 1e6, at / 1e6);
    return jid;
  };
  return { root, publish, answer };
}

function collecting() {
  const said = [];
  const sink = {
    event: ({ tag }) => said.push(tag),
    badEvent: ({ message }) => said.push(message),
    connected: () => said.push('connected'),
    disconnected: ({ message }) => said.push(message),
  };
  return { said, sink };
}

function follow(root, since?) {
  const { said, sink } = collecting();
  const stop = new AbortController();
  const running = cacheSource(new URL(`cache://${root}`), { maxEventBytes: 1e6, since }).run(sink, stop.signal);
  onTestFinished(() => (stop.abort(), running));
  return said;
}

test('each return is sent once as it is stored, and jobs that were over before `since` are not', PATIENCE, async () => {
  const { root, publish, answer } = cache();
  publish(ago(600), ['web1']);
  const said = follow(root, ago(60));
  await vi.waitUntil(() => said.length > 0, PATIENCE);
  const jid = publish(ago(0), ['web1', 'web2']);
  publish(ago(0) + 1, ['web1'], 'saltutil.find_job');
  for (const node of ['web2', 'web1']) {
    answer(jid, node);
    await vi.waitUntil(() => said.includes(`salt/job/${jid}/ret/${node}`), PATIENCE);
  }
  expect(said).toEqual(['connected', ...['new', 'ret/web2', 'ret/web1'].map((end) => `salt/job/${jid}/${end}`)]);
});

test('a missing cache is reported, and read once it is there', PATIENCE, async () => {
  const { root, publish } = cache();
  const said = follow(root);
  await vi.waitUntil(() => said.length > 0, PATIENCE);
  expect(said[0]).toBe(`there is no folder ${root}`);
  const jid = publish(ago(30), ['web1']);
  await vi.waitUntil(() => said.includes('connected'), PATIENCE);
  await vi.waitUntil(() => said.includes(`salt/job/${jid}/new`), PATIENCE);
});

test('a backfill fetches the jobs that were open, started or returned during the gap', async () => {
  const { root, publish, answer } = cache();
  const [, open, answered, begun] = [900, 800, 700, 30].map((seconds) => publish(ago(seconds), ['web1']));
  answer(answered, 'web1');
  const { said, sink } = collecting();
  await cacheBackfill(root)({ since: jidTime(begun) - 1e6, jids: [open] }, sink, new AbortController().signal);
  expect(said).toEqual([
    ...[open, answered, begun].map((jid) => `salt/job/${jid}/new`),
    `salt/job/${answered}/ret/web1`,
  ]);
});
