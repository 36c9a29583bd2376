/** The deb's life on a master, under a real systemd. The tests of each user are steps, and depend on their order. */
import { afterAll, beforeAll, describe, expect, onTestFailed, test } from 'vitest';
import { waitFor } from '../lab/processes.ts';
import { startMaster } from './master.ts';
import { DEB, VERSION } from './release.ts';

const URL = 'http://127.0.0.1:9736';
const ORCHESTRATE = 'salt-run state.orchestrate deploy';
const COLLECTOR = 'OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318';
const SPANS = ['prepare', 'install', 'wait for the test'];

describe.each(['salt', 'root'])('with a master that runs as %s', (user) => {
  let machine;
  beforeAll(async () => void (machine = await startMaster(user)));
  afterAll(() => machine?.stop());

  const sh = (script) => machine.sh(script);
  const show = (property) => sh(`systemctl show saltscope --value --property=${property}`);
  const ready = () => machine.until(`curl -sf ${URL}/readyz`);
  const journal = () => sh('journalctl --unit=saltscope --output=cat');
  const runs = async () => JSON.parse(await sh(`curl -sf '${URL}/api/v1/runs?orchestration=deploy'`)).runs;
  const step = (name, work) =>
    test(name, () => {
      onTestFailed(async () => console.log(await sh('journalctl --lines=60 --unit=saltscope --unit=salt-master')));
      return work();
    });

  /** Waits until history has this many runs, all finished. They have to have succeeded. */
  async function expectRuns(count) {
    await expect
      .poll(async () => (await runs()).map(({ status }) => status), { timeout: 60_000, interval: 500 })
      .toEqual(Array(count).fill('success'));
  }

  async function expectTraceOfLastRun() {
    const [{ traceId }] = await runs();
    const spans = await waitFor('the whole trace', async () => {
      const [{ spans }] = JSON.parse(await sh(`curl -sf http://127.0.0.1:16686/api/traces/${traceId}`)).data;
      return spans.some(({ references }) => !references?.length) && spans;
    });
    expect(spans.map(({ operationName }) => operationName)).toEqual(expect.arrayContaining(SPANS));
  }

  step('an install gives an enabled service that reads the bus, on loopback', async () => {
    const start = Date.now();
    expect(await sh(`! command -v node && apt-get install --yes /release/${DEB}`)).toContain(`runs as ${user}.`);
    await ready();
    console.log(`Ready ${(Date.now() - start) / 1000} s after the install began`);
    expect([await show('UnitFileState'), await show('User')]).toEqual(['enabled', user]);
    expect(await sh(`awk '$2 ~ /:2608$/ && $4 == "0A" { print $2 }' /proc/net/tcp{,6}`)).toBe('0100007F:2608');
    const doctor = await sh('saltscope doctor');
    console.log(doctor);
    expect(doctor).toMatch(/none is set[^]*reads its sources[^]*Saltscope can work here/);
    if (user !== 'root') {
      expect(await sh(`runuser -u ${user} saltscope doctor`)).toContain('may not read /etc/saltscope/env');
    }
  });

  step("it is hardened, and cannot see the master's secrets", async () => {
    const [, exposure] = /exposure level for saltscope.service: ([\d.]+)/.exec(
      await sh('systemd-analyze security saltscope'),
    );
    console.log(`Exposure as ${user}: ${exposure}`);
    expect(Number(exposure)).toBeLessThanOrEqual(2.5);
    expect(await sh('systemd-analyze verify saltscope.service 2>&1')).toBe('');
    const pid = await show('MainPID');
    expect(await sh(`cat /proc/${pid}/status`)).toMatch(/CapEff:\s0+\n[^]*NoNewPrivs:\s1\nSeccomp:\s2/);
    const visible = (root) =>
      sh(`cd ${root}; find etc/salt srv var/log var/cache -path '*/master/jobs' -prune -o -type f -print`);
    expect(await visible('/')).toMatch(/master\.pem/);
    expect(await visible(`/proc/${pid}/root`)).toBe('etc/salt/pki/master/minions/web1');
    if (user === 'root') {
      const controls = (root) =>
        sh(`find ${root}/run -type s '(' -name private -o -name system_bus_socket ')' | wc -l`);
      expect([await controls(''), await controls(`/proc/${pid}/root`)]).toEqual(['2', '0']);
    }
  });

  step('with no edit, it knows the keys, and one that goes while it is stopped', async () => {
    // The fleet is listed by health, and web1 is down if it missed a ping while it started.
    const keys = async () =>
      JSON.parse(await sh('saltscope fleet --output json'))
        .nodes.map(({ node, key }) => `${node} ${key}`)
        .sort();
    const pki = '/etc/salt/pki/master';
    await sh(`cp -p ${pki}/minions/web1 ${pki}/minions_pre/new1; cp -p ${pki}/minions/web1 ${pki}/minions/old1`);
    expect(await keys()).toEqual(['new1 pending', 'old1 accepted', 'web1 accepted']);
    await sh(`systemctl stop saltscope; rm ${pki}/minions/old1 ${pki}/minions_pre/new1; systemctl start saltscope`);
    await ready();
    expect(await keys()).toEqual(['web1 accepted']);
  });

  step('with no collector, it keeps history and serves its pages, and neither queues spans nor warns', async () => {
    await sh(ORCHESTRATE);
    await expectRuns(1);
    expect(await sh('saltscope changes')).toContain('wait for the test');
    const [script] = /assets\/[\w-]+\.js/.exec(await sh(`curl -sf -H 'Accept: text/html' ${URL}/`));
    await sh(`curl -sf --compressed --output /dev/null ${URL}/${script}`);
    expect(await sh(`curl -sf ${URL}/metrics`)).not.toMatch(/^saltscope_spans?_\w+(?:\{.*\})? [1-9]/m);
    expect(await sh('curl -sf http://127.0.0.1:16686/api/services')).not.toContain('salt');
    console.log(await journal());
    expect(await journal()).not.toMatch(/warn|error/i);
  });

  step('one line in /etc/saltscope/env gives the first trace', async () => {
    await sh(`sed -i 's|^#${COLLECTOR}|${COLLECTOR}|' /etc/saltscope/env; systemctl restart saltscope`);
    await ready();
    expect(await sh('saltscope doctor')).toContain('accepts http/protobuf');
    await sh(ORCHESTRATE);
    await expectRuns(2);
    await expectTraceOfLastRun();
  });

  step('it outlives a restart of Salt', async () => {
    const pid = await show('MainPID');
    await sh('systemctl stop salt-master; rm -r /run/salt/master; systemctl start salt-master');
    await ready();
    await machine.waitForMinion();
    await sh(ORCHESTRATE);
    await expectRuns(3);
    await expectTraceOfLastRun();
    expect(await show('MainPID')).toBe(pid);
  });

  step('after a restart, it gets the run that it missed from the job cache', async () => {
    await sh('systemctl stop saltscope');
    expect([await show('Result'), await show('ExecMainStatus')]).toEqual(['success', '0']);
    await sh(`${ORCHESTRATE}; saltscope backup /root/backup.db; systemctl start saltscope`);
    await expectRuns(4);
    await expectTraceOfLastRun();
  });

  step('systemd starts it again after a crash', async () => {
    await sh('systemctl kill --signal=KILL saltscope');
    await machine.until('systemctl show saltscope | grep -x NRestarts=1');
    await ready();
    await expectRuns(4);
  });

  step('an upgrade keeps the settings, the data and an open run', async () => {
    // In the next version, the files that the old process may still want to load are gone.
    await sh(`
      echo 'retention: 90d' >>/etc/saltscope/config.yaml
      dpkg-deb --raw-extract /release/${DEB} /root/next
      cd /root/next; sed -i 's/^Version: .*/Version: ${VERSION}-2/' DEBIAN/control; rm DEBIAN/md5sums
      cd usr/lib/saltscope/exporter/dist; mv chunks next; sed -i 's|\\./chunks/|./next/|g' saltscope.js
      dpkg-deb --build -Znone /root/next /root/next.deb
      rm /run/reached; touch /run/hold; systemd-run ${ORCHESTRATE}`);
    await machine.until('test -e /run/reached');
    const [[open], pid, settings] = [await runs(), await show('MainPID'), await sh('cat /etc/saltscope/*')];
    expect(open.status).toBe('running');

    await sh('apt-get install --yes /root/next.deb');
    await ready();
    expect(await show('MainPID')).not.toBe(pid);
    expect(await sh('cat /etc/saltscope/*')).toBe(settings);
    expect((await runs())[0]).toMatchObject({ jid: open.jid, traceId: open.traceId, status: 'running' });
    await sh('rm /run/hold');
    await expectRuns(5);
    await expectTraceOfLastRun();
  });

  step('it starts at boot', async () => {
    await sh('systemctl disable salt-minion jaeger');
    await machine.reboot();
    await ready();
    await expectRuns(5);
    expect(await show('NRestarts')).toBe('0');
  });

  step('a removal keeps the data and the settings for the next install', async () => {
    await sh('apt-get remove --yes saltscope');
    expect([await show('ActiveState'), await show('LoadState')]).toEqual(['inactive', 'not-found']);
    await sh(`test ! -e /usr/lib/saltscope; grep -x '${COLLECTOR}' /etc/saltscope/env`);
    await sh('apt-get install --yes /root/next.deb');
    await expectRuns(5);
    expect(await show('UnitFileState')).toBe('enabled');
  });

  step('a purge leaves nothing, and Salt runs on', async () => {
    await sh('apt-get purge --yes saltscope');
    expect(await sh(`find /etc /usr /var -xdev -iname '*saltscope*'`)).toBe('');
    expect(await sh('systemctl is-active salt-master')).toBe('active');
  });
});
