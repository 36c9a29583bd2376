import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SECOND } from '../../../../exporter/src/salt/clock.ts';
import { jobsInDump } from '../../../../exporter/src/sources/etcd/dump.ts';
import { jobsInKeys, keysOfV2 } from '../../../../exporter/src/sources/etcd/keys.ts';
import { WriteReader } from '../../../../exporter/src/sources/etcd/writes.ts';

const NOW = Date.UTC(2026, 11, 25) * 1000;
const JID = '20261225034615653921';
const PING = { id: 'web1', jid: JID, fun: 'test.ping', return: true, retcode: 0, success: true };
const dump = JSON.parse(readFileSync(new URL('../../../saved-forms/etcd-v2-keys.json', import.meta.url), 'utf8'));

/** The writes of Salt's returner for these returns, in its order. */
const writesOf = (...returns) =>
  returns
    .flatMap((fields) => [
      [`minions/${fields.id}`, fields.jid],
      ...Object.entries(fields).map(([field, value]) => [
        `jobs/${fields.jid}/${fields.id}/${field}`,
        JSON.stringify(value),
      ]),
    ])
    .map(([key, value], index) => ({ key: `/salt/return/${key}`, value, index: index + 1 }));

const stateAfter = (writes) => [...new Map(writes.map((write) => [write.key, write])).values()];

function reading() {
  const [returns, bad] = [[], []];
  const reader = new WriteReader({
    event: ({ tag, data }) => tag.includes('/ret') && returns.push(data),
    badEvent: ({ message }) => bad.push(message),
  });
  return { reader, returns, bad };
}

test('a half-written return is waited for', () => {
  const { reader, returns } = reading();
  const writes = writesOf(PING);
  for (const write of writes.slice(0, -2)) reader.written(write, NOW);
  reader.flush(NOW + 60 * SECOND);
  expect(returns).toEqual([]);
  for (const write of writes.slice(-2)) reader.written(write, NOW + 61 * SECOND);
  reader.flush(NOW + 62 * SECOND);
  expect(returns).toMatchObject([PING]);
});

test('a return that stays half written is reported, and is no event', () => {
  const { reader, returns, bad } = reading();
  for (const write of writesOf(PING).slice(0, -2)) reader.written(write, NOW);
  reader.flush(NOW + 3600 * SECOND);
  expect(returns).toEqual([]);
  expect(bad).toEqual([expect.stringContaining('half written')]);
});

test('a return that a snapshot caught halfway is finished by the watch', () => {
  const { reader, returns } = reading();
  const writes = writesOf(PING);
  const { jobs, partial } = jobsInKeys(writes.slice(0, 4));
  expect(jobs).toMatchObject([{ returns: [], minions: [] }]);
  reader.expect(partial, NOW);
  for (const write of writes.slice(4)) reader.written(write, NOW);
  reader.flush(NOW + SECOND);
  expect(returns).toMatchObject([PING]);
});

test('a return whose keys are expiring is whole or absent, and never has another verdict', () => {
  const keys = writesOf({
    cmd: '_return',
    id: 'web1',
    success: false,
    return: 'no',
    retcode: 2,
    jid: JID,
    fun: 'cmd.run',
  });
  for (let expired = 0; expired <= keys.length; expired++) {
    const found = jobsInKeys(keys.slice(expired)).jobs.flatMap((job) => job.returns.map((each) => each.read()));
    expect(found).toMatchObject(expired <= 4 ? [{ return: 'no', retcode: 2 }] : []);
  }
});

test("each return that a real master wrote is read once, though its job's load repeats it", () => {
  const { reader, returns } = reading();
  for (const write of keysOfV2(dump.node).sort((a, b) => a.index - b.index)) reader.written(write, NOW);
  reader.flush(NOW + 2 * SECOND);
  expect(new Set(returns.map(({ jid, id }) => `${jid}/${id}`)).size).toBe(9);
  expect(returns).toHaveLength(9);
});

test.each(['return', 'retcode', 'fun', 'success'])(
  'a %s that is not JSON is one error, live and in a dump',
  (field) => {
    const key = `/salt/return/jobs/${JID}/web1/${field}`;
    const writes = writesOf(PING).map((write) => (write.key === key ? { ...write, value: '{"secret' } : write));
    const { reader, returns, bad } = reading();
    for (const write of writes) reader.written(write, NOW);
    expect(bad).toEqual([`the value of etcd key ${key} is not JSON`]);
    reader.flush(NOW + 3600 * SECOND);
    expect(bad).toHaveLength(1);
    expect(returns).toHaveLength(field === 'success' ? 1 : 0);

    const inDump = [];
    const jobs = jobsInDump(writes, ({ message }) => inDump.push(message));
    expect(inDump).toEqual(bad);
    expect(jobs.flatMap((job) => job.returns)).toHaveLength(returns.length);
  },
);

test("a dump's missing keys are reported, and keys that hold no JSON by design are not", () => {
  const errors = [];
  const foreign = { key: '/salt/return/notes', value: 'free text', index: 99 };
  jobsInDump([...writesOf({ ...PING, jid: 'req' }).slice(0, -2), foreign], ({ message }) => errors.push(message));
  expect(errors).toEqual([expect.stringContaining('half written')]);
});

const FIRST = { ...PING, jid: 'req', fun: 'cmd.run', return: 'no', retcode: 1, success: false, schedule: 'nightly' };
const SECOND_JOB = { id: 'web1', jid: 'req', fun: 'test.ping', return: true, retcode: 0 };

test('jobs under req that follow at once are two jobs', () => {
  const { reader, returns } = reading();
  writesOf(FIRST, SECOND_JOB).forEach((write, index) => reader.written(write, NOW + index));
  reader.flush(NOW + SECOND);
  expect(returns).toMatchObject([FIRST, SECOND_JOB]);
  expect(returns[1].schedule).toBeUndefined();
  expect(returns[0]._stamp).not.toBe(returns[1]._stamp);
});

test('no moment of one job under req overwriting another shows a mixture', () => {
  const writes = writesOf(FIRST, SECOND_JOB);
  const start = writesOf(FIRST).length;
  for (let done = start; done <= writes.length; done++) {
    const found = jobsInKeys(stateAfter(writes.slice(0, done))).jobs.map((job) => job.returns[0].read());
    expect(found).toEqual(done === start ? [FIRST] : done === writes.length ? [SECOND_JOB] : []);
  }
});

test("two minions' jobs under req are two jobs", () => {
  expect(jobsInKeys(writesOf(FIRST, { ...SECOND_JOB, id: 'web2' })).jobs).toHaveLength(2);
});
