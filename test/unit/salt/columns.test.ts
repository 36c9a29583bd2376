import { encode } from '@msgpack/msgpack';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { allStates, columnsOf, keyAt } from '../../../exporter/src/salt/columns.ts';
import { Policy } from '../../../exporter/src/salt/policy.ts';
import { FactReader } from '../../../exporter/src/salt/reader.ts';
import { stateKeyOf } from '../../../exporter/src/salt/known-states.ts';

const NOON = Date.UTC(2026, 0, 15, 12) * 1000;

function resultsOf(states, reader = new FactReader(new Policy())) {
  const packed = Buffer.from(encode({ id: 'n1', fun: 'state.apply', return: states }));
  return reader.read({ tag: 'salt/job/20260115090000000000/ret/n1', packed }, 0).result.columns(NOON, NOON + 60e6);
}

const fine = (more = {}) => ({ result: true, changes: {}, comment: 'fine', __sls__: 'base', ...more });

test('every state has its duration, in the order that they ran, and only those that are not plain have more', () => {
  const { list, durations, details } = resultsOf({
    'cmd_|-b_|-make_|-run': fine({ __run_num__: 1, result: false, comment: 'no disk' }),
    'file_|-c_|-/etc/c_|-managed': fine({ __run_num__: 2, duration: 2000, changes: { diff: 'private', mode: '0600' } }),
    'file_|-a_|-/etc/a_|-managed': fine({ __run_num__: 0, duration: 1.5 }),
  });
  expect(list.states).toMatchObject([
    { sls: 'base', id: 'a', function: 'file.managed', name: '/etc/a' },
    { id: 'b' },
    { id: 'c' },
  ]);
  expect([...durations]).toEqual([1500, NaN, 2_000_000]);
  expect(details).toMatchObject([
    { index: 1, verdict: { outcome: 'failed', reason: 'no disk' }, changed: [] },
    { index: 2, verdict: { outcome: 'changed' }, changed: ['diff', 'mode'], packages: [] },
  ]);
  expect(JSON.stringify(details)).not.toContain('private');
});

test("a pkg state keeps its packages' versions", () => {
  const { details } = resultsOf({
    'pkg_|-a_|-a_|-latest': fine({ changes: { openssl: { old: '3.0.1', new: '3.0.2' }, jq: { old: '', new: '1.7' } } }),
    'pkg_|-b_|-b_|-purged': fine({ changes: { installed: {}, removed: { telnet: { old: '0.17', new: '' } } } }),
    'test_|-c_|-c_|-nop': fine({ changes: { testing: { old: 'private', new: 'private' } } }),
  });
  expect(details.map(({ packages }) => packages)).toEqual([
    [
      { name: 'openssl', old: '3.0.1', new: '3.0.2' },
      { name: 'jq', old: '', new: '1.7' },
    ],
    [{ name: 'telnet', old: '0.17', new: '' }],
    [],
  ]);
});

test('states whose names read alike once they are cut or scrubbed keep keys of their own', () => {
  const long = 'x'.repeat(300);
  const names = [`${long}1`, `${long}2`, 'login --password=first1', 'login --password=second2'];
  const { states } = resultsOf(Object.fromEntries(names.map((name) => [`cmd_|-a_|-${name}_|-run`, fine()]))).list;
  expect(new Set(states.map(({ name }) => name)).size).toBe(2);
  expect(new Set(states.map(({ key }) => key)).size).toBe(4);
});

test("a state's key does not depend on the secrets that have been learnt", () => {
  const states = { 'cmd_|-a_|-echo swordfish_|-run': fine() };
  const policy = new Policy();
  policy.scrubber.learn({ password: 'swordfish' });
  expect(resultsOf(states, new FactReader(policy)).list.states).toEqual([
    { ...resultsOf(states).list.states[0], name: 'echo [redacted]' },
  ]);
});

test('a return gets its own states, whatever lists were read before it', () => {
  const state = fc.record({ id: fc.constantFrom('a', 'ab', 'b', 'é'), sls: fc.constantFrom('web', 'db', 8080, null) });
  const returns = fc.array(fc.uniqueArray(state, { selector: ({ id }) => id }), { maxLength: 60, size: 'max' });
  const check = (all) => {
    const reader = new FactReader(new Policy());
    const digests = new Map();
    for (const states of all) {
      const sent = states.map(({ id, sls }) => [`test_|-${id}_|-n_|-nop`, fine({ __sls__: sls })]);
      const { list } = resultsOf(Object.fromEntries(sent), reader);
      const keys = states.map(({ id, sls }) => stateKeyOf(sls?.toString(), id, 'test.nop'));
      expect(list.states.map(({ key }) => key)).toEqual(keys);
      expect(digests.get(list.digest) ?? keys).toEqual(keys);
      digests.set(list.digest, keys);
    }
  };
  fc.assert(fc.property(returns, check), { seed: 17, numRuns: 50 });
});

describe('nodes whose states differ only in their names', () => {
  const statesOf = (host) => ({
    'pkg_|-nginx_|-nginx_|-installed': fine(),
    [`file_|-cert_|-/etc/ssl/${host}.pem_|-managed`]: fine(),
  });

  test('share one list, and each shows its own names', () => {
    const reader = new FactReader(new Policy());
    const hosts = ['web1', 'web2', 'web1', 'web3'];
    const all = hosts.map((host) => resultsOf(statesOf(host), reader));
    expect(new Set(all.map(({ list }) => list)).size).toBe(1);
    expect(all.map((columns) => keyAt(columns, 1).name)).toEqual(hosts.map((host) => `/etc/ssl/${host}.pem`));
    expect(all.map(({ names }) => names.length)).toEqual([0, 1, 0, 1]);
  });

  test('do not share a list that has a secret in it', () => {
    const policy = new Policy();
    const reader = new FactReader(policy);
    resultsOf(statesOf('swordfish'), reader);
    policy.scrubber.learn({ password: 'swordfish' });
    expect(JSON.stringify(resultsOf(statesOf('web2'), reader))).not.toContain('swordfish');
  });

  test('do not share one where `names:` makes the name part of what a state is known by', () => {
    const reader = new FactReader(new Policy());
    const keysOf = (host) => {
      const states = { ...statesOf(host), 'pkg_|-x_|-x_|-installed': fine(), 'file_|-cert_|-/ca_|-managed': fine() };
      return resultsOf(states, reader).list.states.map(({ key }) => key);
    };
    const [first, second] = [keysOf('web1'), keysOf('web2')];
    expect(first.map((key, index) => key === second[index])).toEqual([true, false, true, true]);
  });
});

test('a state has its exact times, its attempts and the name that it returned, also if it changed nothing', () => {
  const comment = 'Attempt 1: Returned a result of "False", with the following comment: "no"\nfine';
  const columns = resultsOf({
    'test_|-early_|-early_|-nop': fine({ start_time: '12:00:00.000001', duration: 0.001 }),
    'test_|-retried_|-retried_|-nop': fine({ start_time: '12:00:01.234567', duration: 20_000.123, comment }),
    'file_|-home_|-~/a_|-managed': fine({ name: '/root/a', start_time: '12:00:30.000000' }),
  });
  const states = allStates(structuredClone(columns));
  expect(states).toMatchObject([
    { start: NOON + 1, end: NOON + 2, timed: true },
    { start: NOON + 1_234_567, end: NOON + 21_234_690, attempts: 2, verdict: { outcome: 'unchanged' } },
    { id: 'home', name: '/root/a', start: NOON + 30e6, timed: false },
  ]);
  expect([columns.start, columns.end, keyAt(columns, 2).name]).toEqual([NOON + 1, NOON + 30e6, '~/a']);
  expect(allStates(columnsOf(states, false))).toEqual(states);
});

test('the keys of changes are read without their values', () => {
  const changes = { files: Array(600_000).fill(0), stdout: Array(600).fill(Array(1000).fill({})) };
  expect(resultsOf({ 'file_|-a_|-a_|-recurse': fine({ changes }) }).details[0].changed).toEqual(['files', 'stdout']);
});

test('a state that changed other keys than last time has its own', () => {
  const key = fc.constantFrom('diff', 'difg', 'dif', 'mode', '10', '9', 'é', 'Ã©');
  fc.assert(
    fc.property(fc.array(fc.uniqueArray(key, { minLength: 1, maxLength: 3 }), { minLength: 6 }), (lists) => {
      const reader = new FactReader(new Policy());
      for (const keys of lists) {
        const changes = Object.fromEntries(keys.map((each) => [each, { old: 1 }]));
        const { details } = resultsOf({ 'file_|-a_|-a_|-managed': fine({ changes }) }, reader);
        expect(details[0].changed).toEqual(Object.keys(changes));
      }
    }),
    { seed: 27, numRuns: 200 },
  );
});

test('a state that ended otherwise than last time has its own account', () => {
  const ending = fc.record({
    result: fc.constantFrom(true, false, null),
    comment: fc.constantFrom(
      'State was not run because onfail req did not change',
      'State was not run because onchanges req did not run',
      'One or more requisite failed: base.a',
      'One or more requisite failed: base.b',
      'Attempt 1: Returned a result of "False", with the following comment: "no"\nno',
      ['no'],
      'no',
    ),
    changes: fc.constantFrom({}, {}, { retcode: 1 }, { retcode: 2 }),
    __state_ran__: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(ending, { minLength: 10 }), (endings) => {
      const reader = new FactReader(new Policy());
      for (const each of endings) {
        const states = { 'cmd_|-c_|-make_|-run': fine(each) };
        expect(resultsOf(states, reader).details).toEqual(resultsOf(states).details);
      }
    }),
    { seed: 27, numRuns: 200 },
  );
});
