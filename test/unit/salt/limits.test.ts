import { encode } from '@msgpack/msgpack';
import { expect, test } from 'vitest';
import { decodeWhole } from '../../../exporter/src/salt/event.ts';
import { decoded } from '../../../exporter/src/salt/fast-path/decode.ts';
import { FrameReader } from '../../../exporter/src/salt/frames.ts';
import { Policy } from '../../../exporter/src/salt/policy.ts';
import { FactReader } from '../../../exporter/src/salt/reader.ts';
import { BadEvent } from '../../../exporter/src/salt/values.ts';
import { readSaltJson } from '../../../exporter/src/sources/salt-json.ts';
import { parseSaltYaml } from '../../../exporter/src/sources/salt-yaml.ts';

const HERE = 'the large value';
const JID = '20260115090000000000';

function listOf(count: number, item: Uint8Array): Buffer {
  const head = Buffer.of(0xdd, 0, 0, 0, 0);
  head.writeUInt32BE(count, 1);
  return Buffer.concat([head, Buffer.alloc(count * item.length, item)]);
}

/** More than may be decoded, so an event that is read has not decoded them. */
const EMPTY_MAPS = listOf(4_300_000, encode({}));

/** The fact of an event with `large` in the place of `HERE`, or the kind of its refusal. */
function read(tag: string, data: object, large: Buffer = EMPTY_MAPS) {
  const [before, after] = Buffer.from(encode(data)).toString('latin1').split(`\xaf${HERE}`);
  const body = Buffer.concat([Buffer.from(`${tag}\n\n${before}`, 'latin1'), large, Buffer.from(after, 'latin1')]);
  const frame = Buffer.from(encode({ head: {}, body }));
  let outcome;
  const frames = new FrameReader({
    event: (event) => (outcome = factOrRefusal(event)),
    badEvent: ({ kind }) => (outcome = kind),
  });
  for (let at = 0; at < frame.length; at += 65_536) frames.push(frame.subarray(at, at + 65_536));
  return outcome;
}

function factOrRefusal(event) {
  try {
    return new FactReader(new Policy()).read(event, 0);
  } catch (error) {
    if (!(error instanceof BadEvent)) throw error;
    return error.kind;
  }
}

const fromMinion = (data) => ({ cmd: '_minion_event', id: 'web1', tag: 'a', data });
const changed = { result: true, changes: { files: HERE }, __id__: 'a' };

test.each([
  ['fired', 'shop/inventory', fromMinion({ items: HERE })],
  ['sighted', 'salt/beacon/web1/load/', { id: 'web1', data: HERE }],
  ['returned', `salt/job/${JID}/ret/web1`, { fun: 'file.find', retcode: 0, return: HERE }],
  ['returned', `salt/job/${JID}/ret/web1`, { fun: 'file.find', retcode: 0, return: { found: HERE } }],
  ['returned', `salt/job/${JID}/ret/web1`, { fun: 'state.apply', return: { 'file_|-a_|-a_|-recurse': changed } }],
  ['progressed', `salt/job/${JID}/prog/web1/0`, fromMinion({ ret: changed })],
  ['started', `salt/job/${JID}/new`, { fun: 'test.ping', arg: [], missing: HERE }],
  ['dispatched', `salt/run/${JID}/args`, { type: 'state', name: 'a', args: { unused: HERE } }],
  ['ended', `salt/run/${JID}/ret`, { fun: 'runner.cache.grains', success: true, return: { web1: HERE } }],
])('an event is read as %s under %s without decoding what is not exported', (kind, tag, data) => {
  expect(read(tag, data)).toMatchObject({ kind });
});

test.each([
  [`salt/job/${JID}/new`, { fun: 'test.arg', arg: HERE }],
  [`salt/job/${JID}/new`, { fun: 'test.ping', minions: HERE }],
  [`salt/job/${JID}/new`, { fun: 'test.ping', metadata: { a: HERE } }],
  [`salt/job/${JID}/ret/web1`, { fun: 'state.apply', return: HERE }],
  [`salt/run/${JID}/args`, { type: 'function', name: 'test.arg', args: { arg: [HERE] } }],
  ['salt/presence/present', { present: HERE }],
])('%s is refused if too much of %j would have to be decoded', (tag, data) => {
  expect(read(tag, data)).toBe('too_large');
});

test('many short lists count together, and a long key counts for each value below it', () => {
  const lists = listOf(1000, listOf(1000, encode({})));
  expect(read(`salt/job/${JID}/ret/web1`, { fun: 'state.apply', return: HERE }, lists)).toBe('too_large');
  const arg = [{ ['k'.repeat(100_000)]: HERE }];
  expect(read(`salt/job/${JID}/new`, { fun: 'test.arg', arg }, listOf(1000, encode(1)))).toBe('too_large');
});

test('a job with a file as its argument is read', () => {
  const file = Buffer.from(encode('a b '.repeat(5_000_000)));
  expect(read(`salt/job/${JID}/new`, { fun: 'cp.recv', arg: [{ '/a': HERE }] }, file)).toMatchObject({
    kind: 'started',
  });
});

test('a return may have 50,000 states, as msgpack and as JSON', () => {
  const states = Object.fromEntries(Array.from({ length: 50_000 }, (_, id) => [`a_|-${id}_|-a_|-b`, { result: true }]));
  const tag = `salt/job/${JID}/ret/web1`;
  const data = { fun: 'state.apply', return: states };
  const facts = () => [factOrRefusal({ tag, packed: Buffer.from(encode(data)) }), factOrRefusal({ tag, data })];
  expect(facts().map(({ result }) => result.counts.total)).toEqual([50_000, 50_000]);
  states['a_|-last_|-a_|-b'] = { result: true };
  expect(facts()).toEqual(['too_large', 'too_large']);
});

test('a long list that is needed is read whole', () => {
  const minions = Array.from({ length: 10_000 }, (_, index) => `web${index}`);
  expect(read(`salt/job/${JID}/new`, { fun: 'test.ping', minions: HERE }, Buffer.from(encode(minions))).nodes).toEqual(
    minions,
  );
});

test("a job cache's file is held to the limits, and the next starts afresh", () => {
  expect(() => decodeWhole(EMPTY_MAPS)).toThrow('more than 500,000 entries in one list or map');
  expect(() => decoded.add(Infinity)).toThrow('more than 20,000,000 values');
  expect(decodeWhole(Buffer.from(encode([{}])))).toEqual([{}]);
});

test('JSON is refused before it is parsed, and its strings do not count', () => {
  const row = `[${'{},'.repeat(1000)}{}],`;
  expect(readSaltJson(`[${'{},'.repeat(500_000)}{}]`)).toMatchObject({ kind: 'too_large' });
  expect(readSaltJson(`[${row.repeat(2500)}[]]`)).toMatchObject({ kind: 'too_large' });
  const text = '\\"{},NaN'.repeat(600_000);
  expect(readSaltJson(`[${JSON.stringify(text)},"\\\\",NaN,-Infinity,-1]`)).toEqual([text, '\\', null, null, -1]);
  expect(readSaltJson(`["${'\\"'.repeat(1_000_000)}NaN`)).toBeUndefined();
});

test('so is YAML', () => {
  expect(() => parseSaltYaml(`a: [${'{},'.repeat(600_000)}]`)).toThrow(BadEvent);
});
