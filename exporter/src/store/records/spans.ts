/** How the spans that wait for the collector are stored. */
import type { Span } from '../../traces/span.ts';
import { list, record, verbatim } from './codec.ts';

const EVENT = record<NonNullable<Span['events']>[number]>({
  name: 'name',
  at: 'at',
  attributes: ['attributes', verbatim()],
});

const LINK = record<NonNullable<Span['links']>[number]>({
  traceId: 'traceId',
  spanId: 'spanId',
  attributes: ['attributes', verbatim()],
});

const SPAN = record<Span>({
  traceId: 'traceId',
  spanId: 'spanId',
  parentSpanId: 'parentSpanId',
  name: 'name',
  start: 'start',
  end: 'end',
  attributes: ['attributes', verbatim()],
  error: 'error',
  events: ['events', list(EVENT)],
  links: ['links', list(LINK)],
});

/** One batch. */
export const SPANS = list(SPAN);
