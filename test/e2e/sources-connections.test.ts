import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { keysOfV2 } from '../../exporter/src/sources/etcd/keys.ts';
import { openSource } from '../../exporter/src/sources/open.ts';
import { decodeBus } from '../lab/bus.ts';
import { makeCertificate } from '../lab/certificate.ts';
import { startEtcd } from '../lab/etcd.ts';
import { runChecked, waitFor } from '../lab/processes.ts';
import { startSalt } from '../lab/salt.ts';

async function follow(url, settings = {}) {
  const source = await openSource(new URL(url), { maxEventBytes: 1e7, ...settings });
  const seen = { source, tags: [], events: [], connections: 0, faults: [] };
  const sink = {
    event: (event) => (seen.tags.push(event.tag), seen.events.push(event)),
    badEvent: ({ message }) => seen.faults.push(message),
    connected: () => seen.connections++,
    disconnected: ({ message, fix }) => seen.faults.push(`${message}. ${fix}`),
    missed: () => undefined,
  };
  const stop = new AbortController();
  const running = source.run(sink, stop.signal);
  onTestFinished(() => (stop.abort(), running));
  await waitFor(`${url} to answer`, () => seen.connections + seen.faults.length > 0);
  return Object.assign(seen, { sink, signal: stop.signal });
}

describe('salt-api of Salt 3008, with TLS and tokens that last six seconds', () => {
  let lab, login;
  beforeAll(async () => {
    const { cert: ssl_crt, key: ssl_key } = await makeCertificate();
    const least = ['@events', { '@runner': ['jobs.list_jobs', 'jobs.list_job'] }];
    lab = await startSalt({
      version: '3008',
      minions: ['web1'],
      api: { ssl_crt, ssl_key, thread_pool: 60 },
      masterConfig: { token_expire: 6, external_auth: { sharedsecret: { reader: least, pinger: ['test.ping'] } } },
    });
    const apiPassword = () => lab.api.credentials.password;
    login = { apiUser: 'reader', apiEauth: 'sharedsecret', apiPassword, caFile: ssl_crt };
  });
  afterAll(() => lab?.stop());

  const ping = async (seen) => {
    const jid = /\d{20}/.exec((await lab.salt(['web1', 'test.ping', '--async'])).stdout)[0];
    await waitFor('the return', () => seen.tags.includes(`salt/job/${jid}/ret/web1`));
  };

  test('logging in again, on a busy bus and on a quiet one, loses and repeats nothing', async () => {
    let logins = 0;
    const seen = await follow(lab.api.url, { ...login, apiPassword: () => (logins++, login.apiPassword()) });
    await ping(seen);
    const bus = await lab.tapBus();
    onTestFinished(() => bus.close());
    const fire = [
      'import sys, time, salt.config, salt.utils.event',
      'opts = salt.config.master_config(sys.argv[1])',
      'with salt.utils.event.get_master_event(opts, opts["sock_dir"], listen=False) as bus:',
      '    for n in range(80): bus.fire_event({}, f"count/{n}"); time.sleep(0.1)',
    ];
    await runChecked(join(lab.binDir, 'python'), ['-c', fire.join('\n'), join(lab.configDir, 'master')]);
    const whileBusy = logins;
    expect(whileBusy).toBeGreaterThan(2);
    await waitFor('two logins on a quiet bus', () => logins > whileBusy + 1);
    await ping(seen);

    const counted = (tags) => tags.filter((tag) => tag.startsWith('count/'));
    expect(counted(seen.tags)).toHaveLength(80);
    expect(counted(seen.tags)).toEqual(counted(decodeBus(bus.bytes()).map(({ tag }) => tag)));
    expect(seen).toMatchObject({ connections: 1, faults: [] });
  });

  test('a wrong password is called that, and is tried again only once it has changed', async () => {
    let password = 'not-the-password';
    const seen = await follow(lab.api.url, { ...login, apiPassword: () => password });
    await sleep(2000);
    expect(seen.faults).toEqual([expect.stringContaining('wrong user or password')]);
    expect(seen.faults[0]).not.toContain(password);
    password = login.apiPassword();
    await waitFor('the login', () => seen.connections > 0);
  });

  test('a missing CA and a missing permission are each named', async () => {
    expect((await follow(lab.api.url, { ...login, caFile: undefined })).faults[0]).toContain('--ca-file');
    expect((await follow(lab.api.url, { ...login, apiUser: 'pinger' })).faults[0]).toContain("'@events'");
  });

  test('it reads on after salt-api restarts, and fetches the job that it missed', async () => {
    const seen = await follow(lab.api.url, login);
    const since = Date.now() * 1000;
    await lab.api.stop();
    const jid = /\d{20}/.exec((await lab.salt(['web1', 'test.ping', '--show-jid'])).stdout)[0];
    await lab.api.start();
    await waitFor('a second connection', () => seen.connections > 1);
    expect(seen.tags).not.toContain(`salt/job/${jid}/new`);
    await seen.source.backfill({ since, jids: [] }, seen.sink, seen.signal);
    expect(seen.tags).toEqual(expect.arrayContaining([`salt/job/${jid}/new`, `salt/job/${jid}/ret/web1`]));
    await ping(seen);
  });
});

describe('etcd, given the keys that Salt 3007 wrote', () => {
  let etcd;
  beforeAll(async () => void (etcd = await startEtcd()));
  afterAll(() => etcd?.stop());

  const saved = (name) => JSON.parse(readFileSync(new URL(`../saved-forms/${name}`, import.meta.url), 'utf8'));
  const send = async (path, init) => {
    const answer = await fetch(etcd.url + path, init);
    expect(answer.ok, await answer.text()).toBe(true);
  };
  const APIS = {
    2: {
      keys: keysOfV2(saved('etcd-v2-keys.json').node),
      put: ({ key, value }, root) =>
        send(`/v2/keys${root}${key}`, { method: 'PUT', body: new URLSearchParams({ value }) }),
      returns: 9,
    },
    3: {
      keys: saved('salt-3007/etcd-v3-keys.json').kvs.map((pair) => ({
        ...pair,
        key: atob(pair.key),
        index: pair.mod_revision,
      })),
      put: ({ key, value }, root) =>
        send('/v3/kv/put', { method: 'POST', body: JSON.stringify({ key: btoa(root + key), value }) }),
      returns: 8,
    },
  };
  const returnsIn = ({ tags }) => tags.filter((tag) => tag.includes('/ret'));

  test.each([2, 3])('API v%i: what is there and what comes are each read once, from mid-return', async (version) => {
    const { keys, put, returns } = APIS[version];
    const writes = keys.toSorted((a, b) => a.index - b.index);
    const halfway = writes.findIndex(({ key }) => key.endsWith('/web2/return')) + 1;
    for (const write of writes.slice(0, halfway)) await put(write, `/v${version}`);
    const seen = await follow(`etcd://${etcd.host}:${etcd.port}/v${version}/salt/return`);
    expect(seen.tags.filter((tag) => tag.endsWith('/ret/web2'))).toEqual([]);
    for (const write of writes.slice(halfway)) await put(write, `/v${version}`);
    await waitFor('every return', () => returnsIn(seen).length >= returns);
    expect(new Set(returnsIn(seen)).size).toBe(returns);
    expect(
      seen.events.find(({ tag }) => tag.endsWith(`/${writes[halfway - 1].key.split('/').at(-3)}/ret/web2`)).data,
    ).toMatchObject({ retcode: 2, fun: 'state.sls' });
    expect(seen.faults).toEqual([]);
  });

  test('it reads on when etcd is replaced by an empty one', async () => {
    const seen = await follow(`etcd://${etcd.host}:${etcd.port}/v3/salt/return`);
    await etcd.stop();
    etcd = await startEtcd({ port: etcd.port });
    for (const write of APIS[2].keys) await APIS[2].put(write, '/v3');
    await waitFor("both stores' returns", () => returnsIn(seen).length >= 17);
    expect(new Set(returnsIn(seen)).size).toBe(17);
    expect(seen.connections).toBeGreaterThan(1);
  });
});
