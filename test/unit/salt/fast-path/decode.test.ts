import { readdirSync, readFileSync } from 'node:fs';
import { decode, encode } from '@msgpack/msgpack';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allStates } from '../../../../exporter/src/salt/columns.ts';
import { skim } from '../../../../exporter/src/salt/fast-path/decode.ts';
import { stringAt } from '../../../../exporter/src/salt/fast-path/strings.ts';
import { Policy } from '../../../../exporter/src/salt/policy.ts';
import { FactReader } from '../../../../exporter/src/salt/reader.ts';
import { decodeBus } from '../../../lab/bus.ts';
import { fixture } from '../../../support/cli.ts';

const OPTIONS = { seed: 9736, numRuns: 500 };
const NOW = Date.UTC(2026, 0, 15, 9) * 1000;
const pack = (value) => Buffer.from(encode(value, { ignoreUndefined: true }));

/** A fact with all its lazy parts worked out. */
function forced(value, key?: string) {
  if (typeof value === 'function') {
    const args = { columns: [NOW - 60e6, NOW], steps: [NOW - 60e6, NOW] }[key] ?? [];
    return forced(value(...args));
  }
  if (value instanceof Map || Array.isArray(value)) return [...value].map((item) => forced(item));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, forced(item, name)]));
}

function expectSameFact(tag, data) {
  const packed = pack(data);
  const factOf = (event) => forced(new FactReader(new Policy()).read(event, NOW));
  expect(factOf({ tag, packed })).toEqual(factOf({ tag, data: decode(packed) }));
}

const key = fc.string().filter((text) => text !== '__proto__');
const anything = fc.anything({
  key,
  maxDepth: 3,
  values: [fc.string({ unit: 'grapheme' }), fc.double(), fc.maxSafeInteger(), fc.boolean(), fc.constant(null)],
});
const usually = (...values) =>
  fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 5 }, { arbitrary: anything, weight: 1 });
const state = fc.record(
  {
    result: usually(true, true, false, null),
    changes: usually({}, { diff: 'x' }),
    comment: usually(
      'Done',
      'One or more requisite failed: a.b',
      'State was not run because onfail req did not change',
      ['two', 'lines'],
    ),
    duration: usually(1.5, 2000, '12.5 ms'),
    start_time: usually('08:59:30.000001', '23:59:59.9', '19:07:43.925816', '08:59:3x.000001', '08-59-30.000001'),
    __run_num__: usually(0, 1, 2, 300),
    __state_ran__: usually(true, false),
    __id__: usually('install', 'instal', 'Ã©'),
    __sls__: usually('web', 'db'),
    name: usually('nginx', 'nginx2', 'nginy', 'é'),
    results: anything,
  },
  { requiredKeys: [] },
);
const stateKey = fc.oneof(
  { arbitrary: key.map((id) => `pkg_|-${id}_|-nginx_|-installed`), weight: 15 },
  { arbitrary: fc.constantFrom('pkg_|-install_|-nginx_|-installed', 'pkg_|-install_|-Ã©_|-installed'), weight: 5 },
  { arbitrary: key, weight: 1 },
);
const returned = fc.oneof(
  { arbitrary: fc.dictionary(stateKey, state, { maxKeys: 20 }), weight: 5 },
  { arbitrary: anything, weight: 1 },
);

test('with nothing deferred, it decodes what the library does', () => {
  fc.assert(
    fc.property(anything, (value) => void expect(skim(pack(value), 'nothing')).toEqual(decode(pack(value)))),
    OPTIONS,
  );
});

test("any minion's return gives the same fact as through the plain decoder", () => {
  const fields = { fun: fc.constantFrom('state.apply', 'cmd.run'), retcode: usually(0, 2), success: usually(true) };
  fc.assert(
    fc.property(fc.record({ ...fields, return: returned }), (data) => expectSameFact('salt/job/1/ret/web1', data)),
    OPTIONS,
  );
});

test("any minion's progress gives the same fact as through the plain decoder", () => {
  const payload = fc.record({ ret: fc.oneof(state, state, state, anything), len: usually(50) }, { requiredKeys: [] });
  const fields = { cmd: usually('_minion_event'), id: fc.constant('web1'), _stamp: usually('2026-01-15T08:59:31.5') };
  fc.assert(
    fc.property(fc.record({ ...fields, data: fc.oneof(payload, payload, payload, anything) }), (data) =>
      expectSameFact('salt/job/1/prog/web1/3', data),
    ),
    OPTIONS,
  );
});

test('any final return gives the same fact as through the plain decoder', () => {
  const step = fc
    .tuple(state, fc.dictionary(key, returned, { maxKeys: 3 }))
    .map(([own, ret]) => ({ ...own, changes: { ret } }));
  const steps = fc.dictionary(
    key.map((id) => `salt_|-${id}_|-${id}_|-state`),
    step,
    { maxKeys: 3 },
  );
  fc.assert(
    fc.property(steps, (master) =>
      expectSameFact('salt/run/1/ret', {
        fun: 'runner.state.orchestrate',
        return: { data: { master }, outputter: 'highstate' },
      }),
    ),
    { ...OPTIONS, numRuns: 100 },
  );
});

test('a string is read right however many others have been, and wherever it lies in its buffer', () => {
  const texts = Array.from({ length: 40_000 }, (_, index) =>
    `${'é'.repeat(index % 7)}${index.toString(36)}`.padEnd(index % 300),
  );
  const wrong = [...texts, ...texts].filter((text, index) => {
    const bytes = Buffer.from(`${'#'.repeat(index % 5)}${text}#`);
    return stringAt(bytes, index % 5, Buffer.byteLength(text)) !== text;
  });
  expect(wrong).toEqual([]);
});

test('returns that differ little from earlier ones give the same states as through a new plain reader', () => {
  const near = fc.stringMatching(/^[ab]{0,6}$/);
  const row = fc.tuple(
    fc.constantFrom('x', 'y'),
    near,
    fc.option(fc.constantFrom('web', 'wex', 'web.a', 7), { nil: undefined }),
    fc.record({ __id__: near, name: fc.oneof(near, fc.constant('\0'.repeat(9))) }, { requiredKeys: [] }),
  );
  const listIn = (reader, event) =>
    allStates(reader.read({ tag: 'salt/job/1/ret/web1', ...event }, NOW).result.columns(0, NOW));
  fc.assert(
    fc.property(fc.array(row, { minLength: 2, maxLength: 6 }), fc.array(fc.tuple(fc.nat(), row)), (rows, edits) => {
      const reader = new FactReader(new Policy());
      for (const [at, edited] of edits) {
        rows[at % rows.length] = edited;
        const states = rows.map(([id, name, sls, own]) => [
          `cmd_|-${id}_|-${name}_|-run`,
          { result: true, ...own, ...(sls && { __sls__: sls }) },
        ]);
        const data = { fun: 'state.apply', return: Object.fromEntries(states) };
        expect(listIn(reader, { packed: pack(data) })).toEqual(listIn(new FactReader(new Policy()), { data }));
      }
    }),
    { seed: 21, numRuns: 200 },
  );
});

test('a start time with any one character changed is read as the plain reader reads it', () => {
  const usual = '19:47:53.925816';
  for (let at = 0; at < usual.length; at++) {
    for (const character of '09:./;? \x7f') {
      const start_time = usual.slice(0, at) + character + usual.slice(at + 1);
      const states = { 'a_|-a_|-a_|-a': { start_time, result: true } };
      expectSameFact('salt/job/1/ret/web1', { fun: 'state.apply', return: states });
    }
  }
});

test('a secret that is learnt later is scrubbed from a state that was already known', () => {
  const reader = new FactReader(new Policy());
  const namesIn = (jid, given) => {
    const states = { 'test_|-login_|-login hunter2hunter2_|-nop': { result: true, changes: {}, __sls__: 'web' } };
    const packed = pack({ fun: 'state.apply', fun_args: given, return: states });
    const columns = reader.read({ tag: `salt/job/${jid}/ret/web1`, packed }, NOW).result.columns(0, NOW);
    return allStates(columns).map(({ name }) => name);
  };
  expect(namesIn(1, [])).toEqual(['login hunter2hunter2']);
  expect(namesIn(2, [{ pillar: { password: 'hunter2hunter2' } }])).toEqual(['login [redacted]']);
});

test.each(['salt-3006', 'salt-3007', 'salt-3008', 'extension'])('so does every recorded event of %s', (folder) => {
  for (const name of readdirSync(fixture(`recordings/${folder}`)).filter((each) => each.endsWith('.bus'))) {
    for (const { tag, data } of decodeBus(readFileSync(fixture(`recordings/${folder}/${name}`))))
      expectSameFact(tag, data);
  }
});

test('a state that has always changed nothing is read anew when any of its fields differs', () => {
  const field = fc.oneof(
    fc.record({ result: fc.constantFrom(true, false, null) }),
    fc.record({ changes: fc.constantFrom({}, { a: 1 }) }),
    fc.record({ comment: fc.constantFrom('It is so', 'It is to', 'State was not run because of it') }),
    fc.record({ duration: fc.constantFrom(1.5, 2, '3.5 ms', null), start_time: fc.constantFrom('09:00:01.5', 7) }),
    fc.record({ __run_num__: fc.nat(300) }),
    fc.record({ __state_ran__: fc.boolean() }),
  );
  const usual = { comment: 'It is so', start_time: '09:00:00.000001', duration: 1.25, changes: {}, result: true };
  const statesIn = (reader, event) =>
    allStates(reader.read({ tag: 'salt/job/1/ret/web1', ...event }, NOW).result.columns(0, NOW));
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(2), field), { minLength: 8 }), (edits) => {
      const reader = new FactReader(new Policy());
      for (const [edited, fields] of edits) {
        const states = [0, 1, 2].map((at) => [
          `test_|-s${at}_|-s${at}_|-nop`,
          { ...usual, __run_num__: at, ...(at === edited && fields) },
        ]);
        const data = { fun: 'state.apply', return: Object.fromEntries(states) };
        expect(statesIn(reader, { packed: pack(data) })).toEqual(statesIn(new FactReader(new Policy()), { data }));
      }
    }),
    { seed: 21, numRuns: 100 },
  );
});

test('a return that is nearly the last one gives the fact that a new plain reader gives', () => {
  const node = fc.constantFrom('web1', 'web2', 'web', 'x'.repeat(300), 7);
  const edit = fc.oneof(
    { arbitrary: fc.constant({}), weight: 8 },
    fc.record({ id: node }),
    fc.record({ tgt: node }),
    fc.record({ return: fc.constantFrom(false, 'yes') }),
    fc.record({ retcode: fc.constant(1) }),
    fc.record({ fun: fc.constantFrom('state.apply', 'saltutil.find_job', 'service.stop') }),
    fc.record({ cmd: fc.constant('_minion_event') }),
    fc.record({ schedule: fc.constant('ping') }),
    fc.record({ __peer_id: fc.constant('peer') }),
  );
  const stamp = fc.constantFrom('2026-01-15T09:00:00.000001', '2026-01-15T09:00:01', 'never', 5);
  const factOf = (reader, event) => {
    try {
      const fact = reader.read(event, NOW);
      return { ...fact, call: fact?.call?.() };
    } catch (error) {
      return error.kind;
    }
  };
  fc.assert(
    fc.property(
      fc.array(fc.tuple(node, stamp, fc.constantFrom(1, 1, 1, 2, 'req'), fc.nat(3))),
      fc.array(edit, { minLength: 4 }),
      (returns, edits) => {
        const reader = new FactReader(new Policy());
        for (const [id, _stamp, jid, edited] of returns) {
          const data = { cmd: '_return', id, return: true, retcode: 0, fun: 'test.ping', ...edits[edited], _stamp };
          const tag = `salt/job/${jid}/ret/${id}`;
          expect(factOf(reader, { tag, packed: pack(data) })).toEqual(
            factOf(new FactReader(new Policy()), { tag, data }),
          );
        }
      },
    ),
    { seed: 31, numRuns: 500 },
  );
});

test('progress that repeats the last is described as by a new plain reader, also after a secret is learnt', () => {
  const ret = fc.record({
    __id__: fc.constantFrom('login hunter2hunter2', 'run it --now'),
    name: fc.constantFrom('login hunter2hunter2', 'run it --now'),
    __sls__: fc.constantFrom('web', 'db'),
    result: fc.boolean(),
    comment: fc.constantFrom('Command "run it --now" run', 'It is so'),
    changes: fc.constantFrom({}, { pid: 1 }, { diff: '' }),
  });
  const secret = { fun: 'state.apply', arg: [{ pillar: { password: 'hunter2hunter2' } }], minions: [] };
  fc.assert(
    fc.property(fc.array(ret, { minLength: 1, maxLength: 3 }), fc.array(fc.option(fc.nat(2))), (states, picks) => {
      const reader = new FactReader(new Policy());
      let isLearnt = false;
      for (const pick of picks) {
        const plain = new FactReader(new Policy());
        if ((isLearnt ||= pick === null))
          for (const each of [reader, plain]) each.read({ tag: 'salt/job/2/new', data: secret }, NOW);
        const data = {
          cmd: '_minion_event',
          id: 'web1',
          data: { ret: { ...states[(pick ?? 0) % states.length] }, len: 3 },
        };
        const stateBy = (each, event) => each.read({ tag: 'salt/job/1/prog/web1/0', ...event }, NOW).state();
        expect(stateBy(reader, { packed: pack(data) })).toEqual(stateBy(plain, { data }));
      }
    }),
    { seed: 32, numRuns: 200 },
  );
});

test('states are read rightly while their templates are overwritten', () => {
  const reader = new FactReader(new Policy());
  const returnOf = (release, duration) => {
    const state = (at) => [
      `a_|-${at}_|-${release}_|-a`,
      { result: true, comment: 'x'.repeat(3000), duration, changes: {} },
    ];
    return { fun: 'state.apply', return: Object.fromEntries(Array.from({ length: 500 }, (_, at) => state(at))) };
  };
  const statesIn = (from, event) =>
    allStates(from.read({ tag: 'salt/job/1/ret/web1', ...event }, NOW).result.columns(0, NOW));
  for (const release of [1, 2, 3, 4, 5, 6, 7, 1]) {
    for (const duration of [1.5, 2.5]) statesIn(reader, { packed: pack(returnOf(release, duration)) });
    const data = returnOf(release, 3.5);
    expect(statesIn(reader, { packed: pack(data) })).toEqual(statesIn(new FactReader(new Policy()), { data }));
  }
});
