import { encode } from '@msgpack/msgpack';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dataOf } from '../../../../exporter/src/salt/event.ts';
import { LargeEvent } from '../../../../exporter/src/salt/fast-path/large-event.ts';
import { BadEvent, mapOf } from '../../../../exporter/src/salt/values.ts';

const OPTIONS = { seed: 9736, numRuns: 150 };
const BLOCK_BYTES = 256 * 1024;

function arrived(packed: Buffer, chunkBytes: number) {
  const large = new LargeEvent('salt/run/1/ret', packed.length);
  for (let at = 0; at < packed.length; at += chunkBytes) large.push(packed.subarray(at, at + chunkBytes), 0);
  expect(large.missing).toBe(0);
  return large.event();
}

function opened(value) {
  if (Array.isArray(value)) return value.map(opened);
  const map = mapOf(value);
  return map ? Object.fromEntries(Object.entries(map).map(([key, item]) => [key, opened(item)])) : value;
}

/** What an event's data is, or why it has none. */
function reading(event) {
  try {
    return opened(dataOf(event, 'outline'));
  } catch (error) {
    expect(error).toBeInstanceOf(BadEvent);
    return error.kind;
  }
}

const word = fc.constantFrom('changes', 'changes', 'ret', 'result');
const text = fc.constantFrom(0, 31, 300, 5000, 70_000).map((length) => 'x'.repeat(length));
const tree = fc.anything({ key: word, maxDepth: 4, maxKeys: 4, values: [word, text, fc.integer(), fc.boolean()] });
/** The filler puts the end of the first block somewhere among the first bytes of the rest. */
const data = fc
  .tuple(fc.nat(60), fc.boolean(), tree, tree)
  .map(([shift, isInside, first, second]) => {
    const filler = 'f'.repeat(BLOCK_BYTES - 10 - shift);
    return isInside ? { changes: { filler, first }, second } : { filler, changes: { first }, second };
  })
  .map((value) => Buffer.from(encode(value)));
const chunkBytes = fc.integer({ min: 1000, max: 400_000 });

test('it gives the same bytes and the same data as an event that was held whole', () => {
  fc.assert(
    fc.property(data, chunkBytes, (packed, size) => {
      const event = arrived(packed, size);
      expect(event).toHaveProperty('withoutChanges');
      expect(event.packed.equals(packed)).toBe(true);
      expect(reading(event)).toEqual(reading({ tag: event.tag, packed }));
    }),
    OPTIONS,
  );
});

test('so it does when the data is damaged or cut off', () => {
  const damage = fc.tuple(fc.nat(120), fc.constantFrom(0xc1, 0x8f, 0xdb, 0xdf, 0x00));
  fc.assert(
    fc.property(data, chunkBytes, damage, fc.nat(3), (whole, size, [offset, byte], cut) => {
      const packed = whole.subarray(0, whole.length - cut);
      packed[Math.min(packed.length - 1, BLOCK_BYTES - 60 + offset)] = byte;
      const event = arrived(packed, size);
      expect(event.packed.equals(packed)).toBe(true);
      expect(reading(event)).toEqual(reading({ tag: event.tag, packed }));
    }),
    OPTIONS,
  );
});
