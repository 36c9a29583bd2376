import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { decodeBus } from '../lab/bus.ts';
import { makeCertificate } from '../lab/certificate.ts';
import { runChecked, waitFor } from '../lab/processes.ts';
import { startSalt } from '../lab/salt.ts';
import { follow } from './sources-follow.ts';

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
    expect(seen).toMatchObject({ connections: 1, errors: [] });
  });

  test('a wrong password is named as the cause, and is tried again only once it has changed', async () => {
    let password = 'not-the-password';
    const seen = await follow(lab.api.url, { ...login, apiPassword: () => password });
    await sleep(2000);
    expect(seen.errors).toEqual([expect.stringContaining('wrong user or password')]);
    expect(seen.errors[0]).not.toContain(password);
    password = login.apiPassword();
    await waitFor('the login', () => seen.connections > 0);
  });

  test('a missing CA and a missing permission are each named', async () => {
    expect((await follow(lab.api.url, { ...login, caFile: undefined })).errors[0]).toContain('--ca-file');
    expect((await follow(lab.api.url, { ...login, apiUser: 'pinger' })).errors[0]).toContain("'@events'");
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
