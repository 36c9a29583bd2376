/** How log records, and what they are made from, are stored while they wait. */
import type { Held, HeldState } from '../../logs/held.ts';
import type { LogRecord } from '../../logs/record.ts';
import type { Batch } from '../../otlp/batch.ts';
import { encodeRecords } from '../../otlp/protobuf/logs.ts';
import type { PackageChange } from '../../salt/facts.ts';
import { list, record, sameNames, verbatim } from './codec.ts';
import { batchReader, itemsIn } from './spans.ts';
import { CUSTOM_EVENT, ROOT, VERDICT } from './values.ts';

/** One batch of records, as format 3 stored it. */
const LOG_RECORDS = list(
  record<LogRecord>({
    ...sameNames('name', 'at', 'severity', 'body', 'traceId', 'spanId'),
    attributes: ['attributes', verbatim()],
  }),
);

export const readLogRecords = batchReader(LOG_RECORDS, encodeRecords);

const STATE = record<HeldState>({
  ...sameNames('index', 'start', 'sls', 'id', 'function'),
  ...sameNames('name', 'sharesId', 'millis', 'attempts', 'changed'),
  verdict: ['verdict', VERDICT],
  packages: ['packages', list(record<PackageChange>(sameNames('name', 'old', 'new', 'manager')))],
  changes: ['changes', verbatim()],
});

/** One batch of what records are yet to be made from. */
export const HELD = list(
  record<Held>({
    ...sameNames('kind', 'jid', 'node', 'time', 'dry', 'repeat', 'master', 'arrivedMillis'),
    root: ['root', ROOT],
    states: ['states', list(STATE)],
    event: ['event', CUSTOM_EVENT],
  }),
);

const encoder = new TextEncoder();

/** One held item as a batch, with a buffer of its own that can be freed. */
export const heldBatch = (held: Held): Batch => ({
  count: 1,
  body: encoder.encode(JSON.stringify(HELD.encode([held]))),
});

export const heldIn = (batch: Batch): Held => itemsIn(batch, HELD)[0]!;

/** Throws unless the batch holds an item. */
export function checkHeld(stored: Batch): Batch[] {
  if (!heldIn(stored)?.kind) throw new Error('the record is not a list of held items');
  return [stored];
}
