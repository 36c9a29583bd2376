import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Metrics } from '../metrics/metrics.ts';
import { deliver, type DeliveryObserver, type Queue, type Send } from '../traces/delivery.ts';
import { COLLECTOR_FIX, type OtelSettings } from '../traces/otel-settings.ts';
import type { Log } from './log.ts';

/** Empties the outbox into the collector until `signal` aborts. The SDK is loaded with the first span. */
export function sendSpans(
  queue: Queue,
  otel: OtelSettings,
  metrics: Metrics,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  let collector: Promise<Send> | undefined;
  const send: Send = async (spans) => {
    // Loading it and writing the first request each take long, so others get a turn between them.
    collector ??= import('../traces/collector.ts').then(({ openCollector }) => nextTurn(openCollector(otel)));
    return (await collector)(spans);
  };
  let fault: string | undefined;
  const observer: DeliveryObserver = {
    sent(count) {
      if (fault !== undefined) log.info(`${otel.endpoint} takes spans again`);
      fault = undefined;
      metrics.spansSent(count);
    },
    dropped(count, why, reason) {
      metrics.spansDropped(count, why);
      log.often(why, `${otel.endpoint} ${why} ${count} spans, which are dropped: ${reason}`);
    },
    failed(reason) {
      metrics.exportFailed();
      if (reason !== fault)
        log.warn(`cannot send spans to ${otel.endpoint}, and keeps them: ${reason}. ${COLLECTOR_FIX}`);
      fault = reason;
    },
  };
  return deliver(queue, send, observer, signal);
}
