import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Health } from '../metrics/health.ts';
import { deliver, type DeliveryObserver, type Queue, type Send } from '../traces/delivery.ts';
import { COLLECTOR_FIX, type OtelSettings } from '../traces/otel-settings.ts';
import type { Log } from './log.ts';

/** Empties the outbox into the collector until `signal` aborts. The SDK is loaded with the first span. */
export function sendSpans(
  queue: Queue,
  otel: OtelSettings,
  health: Health,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  let collector: Promise<Send> | undefined;
  const send: Send = async (spans) => {
    // Loading it and writing the first request each take long, so others get a turn between them.
    collector ??= import('../traces/collector.ts').then(({ openCollector }) => nextTurn(openCollector(otel)));
    collector.catch(() => (collector = undefined));
    return (await collector)(spans);
  };
  let lastError: string | undefined;
  const observer: DeliveryObserver = {
    sent(count) {
      if (lastError !== undefined) log.info(`${otel.endpoint} accepts spans again`);
      lastError = undefined;
      health.spansSent += count;
    },
    dropped(count, why, reason) {
      health.spansDropped(count, why);
      const cause = why === 'internal' ? 'could not be encoded' : `${otel.endpoint} ${why}`;
      log.often(`spans ${why}`, `dropped ${count} spans that ${cause}: ${reason}`);
    },
    failed(reason) {
      health.exportFailures++;
      if (reason !== lastError)
        log.warn(`cannot send spans to ${otel.endpoint}, will retry: ${reason}. ${COLLECTOR_FIX}`);
      lastError = reason;
    },
  };
  return deliver(queue, send, observer, signal);
}
