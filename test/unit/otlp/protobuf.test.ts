import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainVerdict } from '../../../exporter/src/salt/verdict.ts';
import { Describer } from '../../../exporter/src/traces/describe.ts';
import { encodeSpans } from '../../../exporter/src/otlp/protobuf/spans.ts';
import { decodeSpans } from '../../../exporter/src/otlp/protobuf/decode.ts';
import { exportRequest } from '../../../exporter/src/otlp/request.ts';
import { recordSpan } from '../../../exporter/src/otlp/sdk.ts';
import { spanBytes } from '../../../exporter/src/traces/span.ts';

const id = (bytes) =>
  fc.uint8Array({ minLength: bytes - 1, maxLength: bytes - 1 }).map((each) => `${Buffer.from(each).toString('hex')}af`);
// Lengths on both sides of where a length takes another byte.
const long = fc.tuple(fc.constantFrom('x', 'é', '🧂'), fc.constantFrom(30, 63, 64, 65, 127, 128, 16_383, 16_384));
const text = fc.oneof(
  { arbitrary: fc.string(), weight: 8 },
  { arbitrary: fc.string({ unit: 'grapheme' }), weight: 3 },
  { arbitrary: long.map(([letter, times]) => letter.repeat(times)), weight: 1 },
);
const value = fc.oneof(
  text,
  fc.boolean(),
  fc.integer(),
  fc.maxSafeInteger(),
  fc.double(),
  fc.array(text, { maxLength: 3 }),
);
const attributes = fc.dictionary(text.filter(Boolean), value, {
  maxKeys: 5,
  noNullPrototype: true,
});
const time = fc.integer({ min: 0, max: Date.UTC(2200, 0) * 1000 });
const span = fc.record(
  {
    traceId: id(16),
    spanId: id(8),
    parentSpanId: id(8),
    name: text,
    start: time,
    end: time,
    attributes,
    error: text,
    events: fc.array(fc.record({ name: text, at: time, attributes }), { maxLength: 2 }),
    links: fc.array(fc.record({ traceId: id(16), spanId: id(8), attributes }), { maxLength: 2 }),
  },
  { requiredKeys: ['traceId', 'spanId', 'name', 'start', 'end', 'attributes'] },
);
const spans = fc.array(span, { maxLength: 4 });

const hex = (bytes) => Buffer.from(bytes).toString('hex');
const requestOf = (ours) => exportRequest(encodeSpans(ours, expect.unreachable), 0);
const expectSameBytes = (ours, made = ours.map(recordSpan)) =>
  expect(hex(requestOf(ours))).toBe(hex(ProtobufTraceSerializer.serializeRequest(made)));

test('any spans are read back as they were written', () => {
  fc.assert(
    fc.property(spans, (ours) => {
      const read = encodeSpans(ours, expect.unreachable).flatMap(({ body }) => decodeSpans(body));
      expectSameBytes(ours, read.map(recordSpan));
    }),
    { seed: 4318, numRuns: 100 },
  );
});

test("any spans give the same bytes as through OpenTelemetry's serializer", () => {
  fc.assert(
    fc.property(spans, (ours) => {
      // An attribute is written in another way the first, the second and the third time in a row.
      expectSameBytes(ours.flatMap((each, index) => Array(index + 1).fill(each)));
    }),
    { seed: 4318, numRuns: 150 },
  );
});

test("any states' spans give the bytes that the SDK makes of them, and take the same of the budget", () => {
  const verdict = fc.oneof(
    fc.constantFrom(plainVerdict('changed'), plainVerdict('unchanged')),
    text.map((reason) => ({ ...plainVerdict('skipped'), reason })),
    text.map((reason) => ({ ...plainVerdict('failed'), cause: 'failed_state', reason })),
  );
  const optional = {
    sls: text,
    sharesId: fc.boolean(),
    attempts: fc.nat(),
    changes: fc.dictionary(text, text, { maxKeys: 2 }),
  };
  const required = {
    id: text,
    name: text,
    function: text,
    order: fc.nat(),
    start: time,
    end: time,
    timed: fc.boolean(),
    verdict,
  };
  const state = fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) });
  const node = fc.record({ node: text, start: time, late: fc.boolean(), states: fc.array(state, { maxLength: 5 }) });
  fc.assert(
    fc.property(fc.array(node, { minLength: 1, maxLength: 2 }), time, (nodes, length) => {
      const describer = new Describer({ jid: '1', name: 'deploy', master: 'salt', dry: false }, false);
      const ours = nodes.flatMap((each) => {
        const account = { ...each, jid: '2', end: each.start + length / 8, verdict: plainVerdict('changed') };
        const parent = describer.node(account, 'b'.repeat(16), []);
        return [parent, ...each.states.map((one) => describer.state(one, parent))];
      });
      const stored = JSON.parse(JSON.stringify(ours));
      expectSameBytes(ours, stored.map(recordSpan));
      expect(ours.map((span) => span.bytes ?? spanBytes(span))).toEqual(stored.map(spanBytes));
    }),
    { seed: 21, numRuns: 150 },
  );
});

test('half of a surrogate pair, as a cut can leave, becomes valid UTF-8', () => {
  const cut = { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16), name: 'cut\ud83e', start: 1, end: 2, attributes: {} };
  expect(Buffer.from(requestOf([cut])).includes('\x06cut\ufffd')).toBe(true);
});
