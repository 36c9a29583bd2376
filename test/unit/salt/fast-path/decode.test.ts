import { readdirSync, readFileSync } from 'node:fs';
import { decode, encode } from '@msgpack/msgpack';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { skim } from '../../../../exporter/src/salt/fast-path/decode.ts';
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
    const args = { states: [{ others: 2, failed: 5 }, NOW - 60e6, NOW], steps: [NOW - 60e6, NOW] }[key] ?? [];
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
    start_time: usually('08:59:30.000001', '23:59:59.9'),
    __run_num__: usually(0, 1, 2, 300),
    __state_ran__: usually(true, false),
    __id__: usually('install'),
    __sls__: usually('web', 'db'),
    name: usually('nginx'),
    results: anything,
  },
  { requiredKeys: [] },
);
const stateKey = fc.oneof(
  { arbitrary: key.map((id) => `pkg_|-${id}_|-nginx_|-installed`), weight: 15 },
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

test.each(['salt-3006', 'salt-3007', 'salt-3008', 'extension'])('so does every recorded event of %s', (folder) => {
  for (const name of readdirSync(fixture(`recordings/${folder}`)).filter((each) => each.endsWith('.bus'))) {
    for (const { tag, data } of decodeBus(readFileSync(fixture(`recordings/${folder}/${name}`))))
      expectSameFact(tag, data);
  }
});
