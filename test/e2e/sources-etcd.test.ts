import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { keysOfV2 } from '../../exporter/src/sources/etcd/keys.ts';
import { makeCertificate } from '../lab/certificate.ts';
import { startEtcd } from '../lab/etcd.ts';
import { runChecked, waitFor } from '../lab/processes.ts';
import { installCondaProgram } from '../lab/programs.ts';
import { follow } from './sources-follow.ts';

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
      keys: saved('salt-3007/etcd-v3-dump.json').kvs.map((pair) => ({
        ...pair,
        key: atob(pair.key),
        index: pair.mod_revision,
      })),
      put: ({ key, value }, root) =>
        send('/v3/kv/put', { method: 'POST', body: JSON.stringify({ key: btoa(root + key), value }) }),
      returns: 9,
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
    expect(seen.errors).toEqual([]);
  });

  test.each([2, 3])('API v%i: a value that is not JSON is reported once, stored or live', async (version) => {
    const root = `/invalid${version}`;
    const put = (key) => APIS[version].put({ key, value: version === 2 ? '{secret' : btoa('{secret') }, root);
    const [stored, live] = ['/jobs/20300131093000123456/web1/return', '/jobs/20300131093000123457/.load.p'];
    await put(stored);
    const seen = await follow(`etcd://${etcd.host}:${etcd.port}${root}`);
    await put(live);
    await waitFor('both errors', () => seen.errors.length >= 2);
    expect(seen.errors).toEqual([stored, live].map((key) => `the value of etcd key ${root}${key} is not JSON`));
  });

  test('it reads on when etcd is replaced by an empty one', async () => {
    const seen = await follow(`etcd://${etcd.host}:${etcd.port}/v3/salt/return`);
    await etcd.stop();
    etcd = await startEtcd({ port: etcd.port });
    for (const write of APIS[2].keys) await APIS[2].put(write, '/v3');
    await waitFor("both stores' returns", () => returnsIn(seen).length >= 18);
    expect(new Set(returnsIn(seen)).size).toBe(18);
    expect(seen.connections).toBeGreaterThan(1);
  });
});

describe('etcd with authentication and client certificates', () => {
  let ca, named, unnamed;
  beforeAll(async () => {
    ca = await makeCertificate();
    [named, unnamed] = await Promise.all(['/CN=root', '/O=lab'].map((subject) => makeCertificate(subject, ca)));
  });

  async function startSecureEtcd(options = {}) {
    const etcd = await startEtcd({ tls: ca, ...options });
    onTestFinished(() => etcd.stop());
    const program = `${await installCondaProgram('etcd')}ctl`;
    const v3 = (...args) =>
      runChecked(program, [
        '--endpoints',
        etcd.url,
        '--cacert',
        ca.cert,
        '--cert',
        named.cert,
        '--key',
        named.key,
        ...args,
      ]);
    const v2 = (...args) =>
      runChecked(
        program,
        ['--endpoints', etcd.url, '--ca-file', ca.cert, '--cert-file', named.cert, '--key-file', named.key, ...args],
        { env: { ETCDCTL_API: '2' } },
      );
    await v3('user', 'add', 'root:lab');
    await v3('user', 'grant-role', 'root', 'root');
    await v3('auth', 'enable');
    const read = (certificate, { login = '', ...query } = {}) =>
      follow(
        `etcds://${login}${etcd.host}:${etcd.port}/salt/return?${new URLSearchParams({ ...certificate, ...query })}`,
        {
          caFile: ca.cert,
        },
      );
    return { v2, v3, read };
  }
  const ping = (jid) => [
    `/salt/return/jobs/${jid}/.load.p`,
    JSON.stringify({ jid, id: 'web1', fun: 'test.ping', return: true, retcode: 0 }),
  ];
  const [FIRST, SECOND] = ['20300131093000123456', '20300131093000123457'];
  const waitForReturn = (seen, jid) =>
    waitFor(`the return of ${jid}`, () => seen.tags.includes(`salt/job/${jid}/ret/web1`), { timeoutMillis: 20_000 });

  test('API v2 is followed when v3 rejects a certificate with a common name', async () => {
    const { v2, read } = await startSecureEtcd();
    await v2('set', ...ping(FIRST));
    const seen = await read(named);
    expect(seen).toMatchObject({ connections: 1, errors: [] });
    await v2('set', ...ping(SECOND));
    await waitForReturn(seen, SECOND);
  });

  test('an empty v2 does not hide that v3 is unreadable, and is followed once Salt writes to it', async () => {
    const { v2, read } = await startSecureEtcd();
    const seen = await read(named);
    expect(seen.connections).toBe(0);
    expect(seen.errors[0]).toMatch(/common name.*v2 has no keys from Salt yet.*add api=2/);
    expect(await read(named, { api: '2' })).toMatchObject({ connections: 1, errors: [] });
    await v2('set', ...ping(FIRST));
    await waitFor('the connection', () => seen.connections > 0);
    await waitForReturn(seen, FIRST);
  });

  test('if neither API works, the message gives both causes and a fix that works', async () => {
    const { v3, read } = await startSecureEtcd({ v2: false });
    expect((await read(named)).errors[0]).toMatch(/does not offer API v2, and API v3 .* common name.*without a CN/);
    // The TLS alert races with the closing of the connection, and each has its own message.
    expect((await read({})).errors[0]).toContain('a client certificate');
    const seen = await read(unnamed, { login: 'root:lab@' });
    await v3('put', ...ping(FIRST));
    await waitForReturn(seen, FIRST);
    expect(seen.errors).toEqual([]);
  });
});
