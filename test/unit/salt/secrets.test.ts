import { describe, expect, test } from 'vitest';
import { wordDigest } from '../../../exporter/src/salt/digest.ts';
import { formatBody, parseBody } from '../../../exporter/src/salt/event.ts';
import { changeTime, keyAt } from '../../../exporter/src/salt/columns.ts';
import { DEFAULT_POLICY, Policy } from '../../../exporter/src/salt/policy.ts';
import { FactReader } from '../../../exporter/src/salt/reader.ts';
import { Scrubber } from '../../../exporter/src/salt/scrub.ts';
import { recorded } from '../../lab/played-bus.ts';
import { Player } from '../../support/player.ts';

const JID = '20260501010000000100';
const _stamp = '2026-05-01T01:00:04.000100';

function state(fun, id, name = id, more = {}) {
  const fields = {
    __id__: id,
    name,
    __sls__: 'base',
    result: true,
    changes: {},
    comment: 'fine',
    duration: 1,
    ...more,
  };
  return { [fun.replace('.', `_|-${id}_|-${name}_|-`)]: fields };
}
const published = (arg) => ({ tag: `salt/job/${JID}/new`, data: { fun: 'state.apply', arg, minions: ['n1'], _stamp } });
const returned = (states, node = 'n1', given = []) => ({
  tag: `salt/job/${JID}/ret/${node}`,
  data: { id: node, fun: 'state.apply', fun_args: given, return: states, _stamp },
});
const fromMinion = (tag, data) => ({ tag, data: { id: 'n1', cmd: '_minion_event', tag, data, _stamp } });
const pillar = (values) => [{ __kwarg__: true, pillar: values }];

function reading(settings = {}) {
  const reader = new FactReader(new Policy({ ...DEFAULT_POLICY, ...settings }));
  const read = (event) => reader.read(parseBody(formatBody(event)), 0);
  return {
    read,
    results: (...given) => read(returned(...given)).result.columns(undefined, Date.parse(`${_stamp}Z`) * 1000),
  };
}

describe('a command line', () => {
  const line = 'rabbitmqctl add_user carol swordfish';
  const failed = { result: false, changes: { pid: 7, retcode: 1 }, comment: `Command "${line}" run` };
  const states = {
    ...state('pkg.installed', 'install the broker', 'rabbitmq', { result: false }),
    ...state('cmd.run', line, line, failed),
    ...state('cron.present', 'nightly', line),
    ...state('test.nop', 'after', 'after', {
      result: false,
      comment: `One or more requisite failed: base.install the broker, base.${line}`,
    }),
    ...state('module.run', 'inner', 'inner', {
      result: false,
      changes: { 'state.apply': state('cmd.run', line, line, failed) },
    }),
  };
  const exported = (events, settings = {}) => {
    const policy = new Policy({ ...DEFAULT_POLICY, ...settings });
    return JSON.stringify(new Player({}, { policy }).play(events).waitOut().spans);
  };

  test('is shortened in the spans of a return, and a label is not', () => {
    const spans = exported([published([]), returned(states)]);
    expect(spans).not.toContain('swordfish');
    expect(spans).toContain('failed: base.install the broker, base.rabbitmqctl add_user [redacted]');
  });

  test('is whole with --export-commands', () => {
    expect(exported([published([]), returned(states)], { exportCommands: true })).toContain(line);
  });

  test.each([failed, { comment: 'unless condition is true' }])('is shortened in a progress event: $comment', (more) => {
    const data = { len: 2, ret: { ...Object.values(state('cmd.run', line, line, more))[0], __run_num__: 0 } };
    const fact = reading().read(fromMinion(`salt/state_result/${JID}/n1/${line}`, data));
    expect(fact.id).toBe('rabbitmqctl add_user [redacted]');
    expect(JSON.stringify([fact, fact.state()])).not.toContain('swordfish');
  });

  test('is shortened in steps on the master, which stay apart, with keys that say nothing of a password', () => {
    const stepsWith = (...lines) => {
      const steps = Object.assign({}, ...lines.map((one) => state('cmd.run', one)));
      const data = { fun: 'runner.state.orchestrate', return: { data: { master: steps } }, _stamp };
      const { report } = reading().read({ tag: `salt/run/${JID}/ret`, data });
      return report.steps(undefined, 0).map(({ key, id, name }) => ({ key, id, name }));
    };
    const steps = stepsWith(line, `${line}2`);
    expect(steps[0].key).not.toBe(steps[1].key);
    expect(steps).toEqual(stepsWith('rabbitmqctl add_user david one1', 'rabbitmqctl add_user erica two2'));
  });
});

describe('the learner', () => {
  const isLearnt = (value, text) => {
    const scrubber = new Scrubber();
    scrubber.learn(value);
    return scrubber.scrub(text, 100) !== text;
  };

  test.each([
    [{ db: { password: 'swordfish' } }, 'swordfish'],
    [{ passwords: { carol: 'swordfish' } }, 'swordfish'],
    [{ api_keys: ['swordfish'] }, 'swordfish'],
    [{ credentials: { github: 'Zq7xT2mw' } }, 'Zq7xT2mw'],
    [{ license_key: 'AB12-CD34' }, 'AB12-CD34'],
    [{ pin: 4711 }, '4711'],
    [['login --token swordfish'], 'swordfish'],
  ])('takes the secret in %j', (value, text) => expect(isLearnt(value, text)).toBe(true));

  test.each([
    [{ auth: { user: 'deploy', password: 'swordfish' } }, 'deploy'],
    [{ auth: { host: 'ldap01' } }, 'ldap01'],
    [{ auth: 'ldap' }, 'ldap'],
    [{ cache_key: 'highstate' }, 'highstate'],
    [{ token_ttl: 3600 }, '3600'],
    [{ tls_key: '/etc/ssl/web.key' }, '/etc/ssl/web.key'],
    [['login --password-file /etc/app/login'], '/etc/app/login'],
  ])('takes nothing ordinary in %j', (value, text) => expect(isLearnt(value, text)).toBe(false));

  test("a minion's secrets hold for its own text alone, and evict nobody else's", () => {
    const { read, results } = reading();
    const states = state('test.nop', 'a', 'nginx swordfish tr0ub4dor');
    read(published(pillar({ password: 'swordfish' })));
    results({}, 'n2', pillar({ password: 'tr0ub4dor' }));
    results({}, 'n1', pillar({ tokens: [...Array.from({ length: 40_000 }, (_, n) => `junk${n}`), 'nginx'] }));
    expect(['n1', 'n2', 'n3'].map((node) => keyAt(results(states, node), 0).name)).toEqual([
      '[redacted] [redacted] tr0ub4dor',
      'nginx [redacted] [redacted]',
      'nginx [redacted] tr0ub4dor',
    ]);
  });

  test('the first of 3,000 tokens is still known, also in a state that was read before it', () => {
    const { read, results } = reading();
    const states = state('test.nop', 'a', 'uses tok-0-x');
    results(states);
    for (let n = 0; n < 3000; n++) read(published(pillar({ token: `tok-${n}-x` })));
    expect(keyAt(results(states), 0).name).toBe('uses [redacted]');
  });

  test('a weak password does not change what a run or a state is', () => {
    const { read, results } = reading();
    const states = state('postgres_user.present', 'postgres', 'postgres', { __sls__: 'postgres.server' });
    const before = results(states).list;
    expect(read(published(['postgres', ...pillar({ password: 'postgres' })])).call.sls).toBe('postgres');
    expect(results(states).list).toEqual(before);
  });
});

describe('what is stored', () => {
  test("a state's key is the same whatever the password in it", () => {
    const listWith = (password) => reading().results(state('cmd.run', `mysqladmin password ${password}`)).list;
    expect(listWith('swordfish')).toEqual(listWith('tr0ub4dor'));
  });

  test('no digest of a call can be made again from a guess', () => {
    const data = { fun: 'runner.state.orchestrate', fun_args: [{ pillar: { password: 'swordfish' } }], _stamp };
    const stored = JSON.stringify(reading().read({ tag: `salt/run/${JID}/new`, data }));
    expect(stored).not.toContain(wordDigest('swordfish'));
    expect(stored).not.toContain(wordDigest(data.fun_args));
  });

  /** The calls that are read before event `restart` get the digests of another process. */
  function spansWith(events, restart) {
    const player = new Player();
    const { reader } = player.pipeline;
    const read = reader.read.bind(reader);
    const earlier = (digest) => digest.replace(/^.*~/, 'previous~0');
    const age = (call) => ({ ...call, digest: earlier(call.digest), hints: call.hints?.map(earlier) });
    let count = 0;
    reader.read = (...given) => {
      const fact = read(...given);
      if (count++ >= restart || !fact?.call) return fact;
      return { ...fact, call: typeof fact.call === 'function' ? () => age(fact.call()) : age(fact.call) };
    };
    const { spans } = player.play(events).waitOut();
    return spans.map((span) => JSON.stringify(span)).sort();
  }

  test.each(['salt-3006/batch', 'salt-3008/retry-succeeds', 'salt-3008/parallel-nested'])(
    '%s gives the same spans wherever a restart changes the key of its digests',
    (name) => {
      const events = recorded(name);
      const whole = spansWith(events, 0);
      const restarts = events.flatMap(({ tag }, index) => (/\/(?:args|new)$/.test(tag) ? index + 1 : []));
      expect(restarts.length).toBeGreaterThan(0);
      for (const restart of restarts) expect(spansWith(events, restart), `restart at ${restart}`).toEqual(whole);
    },
  );
});

test('a changed state has its own time, and the packages of the states that it ran', () => {
  const curl = state('pkg.installed', 'curl', 'curl', { changes: { curl: { old: '1', new: '2' } } });
  const chunk = state('mgrcompat.module_run', 'chunk', 'state.apply', { changes: { ret: curl } });
  const columns = reading().results(
    {
      ...state('module.run', 'chain', 'chain', { changes: { 'state.apply': chunk }, start_time: '01:00:01.000000' }),
      ...state('test.nop', 'last', 'last', { start_time: '01:00:04.000000', duration: 0 }),
    },
    'n1',
  );
  expect(columns.details).toMatchObject([{ packages: [{ name: 'curl', old: '1', new: '2' }] }]);
  expect(changeTime(columns, columns.details[0])).toBe(Date.parse('2026-05-01T01:00:01Z') * 1000);
});

test('a secret that is learnt later is scrubbed from keys of changes that were already known', () => {
  const { read, results } = reading();
  const states = state('file.recurse', 'keys', 'keys', {
    changes: { '/keys/hunter2hunter2': 1, '/keys/swordfish99': 1 },
  });
  const keysOn = (...node) => results(states, ...node).details[0].changed;
  expect(keysOn('n1')).toEqual(['/keys/hunter2hunter2', '/keys/swordfish99']);
  expect(keysOn('n2', pillar({ password: 'swordfish99' }))).toEqual(['/keys/hunter2hunter2', '/keys/[redacted]']);
  read(published(pillar({ password: 'hunter2hunter2' })));
  expect(keysOn('n1')).toEqual(['/keys/[redacted]', '/keys/swordfish99']);
});

test('a secret that is learnt later is scrubbed from a reason that was already known', () => {
  const { read, results } = reading();
  const states = state('test.nop', 'login', 'login', { result: false, comment: 'hunter2hunter2 and swordfish99 fail' });
  const reasonOn = (...node) => results(states, ...node).details[0].verdict.reason;
  expect(reasonOn('n1')).toBe('hunter2hunter2 and swordfish99 fail');
  expect(reasonOn('n2', pillar({ password: 'swordfish99' }))).toBe('hunter2hunter2 and [redacted] fail');
  read(published(pillar({ password: 'hunter2hunter2' })));
  expect(reasonOn('n1')).toBe('[redacted] and swordfish99 fail');
});
