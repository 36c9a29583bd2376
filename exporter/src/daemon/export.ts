import { setImmediate as nextTurn } from 'node:timers/promises';
import type { DeliveryHealth } from '../metrics/delivery-health.ts';
import type { Health } from '../metrics/health.ts';
import type { Outboxes } from '../store/outboxes.ts';
import { deliver, type DeliveryObserver, type Queue, type Send } from '../traces/delivery.ts';
import type { OtelSettings } from '../traces/otel-settings.ts';
import { COLLECTOR_FIX, SIGNALS } from '../traces/signals.ts';
import type { DaemonConfig } from './config.ts';
import type { Log } from './log.ts';

/** Loads the module that sends one signal. */
type LoadCollector<T> = () => Promise<{ openCollector(this: void, otel: OtelSettings): Send<T> }>;

/** The SDK is loaded with the first request. */
function lazily<T>(load: LoadCollector<T>, otel: OtelSettings): Send<T> {
  let collector: Promise<Send<T>> | undefined;
  return async (items) => {
    // Loading it and writing the first request each take long, so others get a turn between them.
    collector ??= load().then(({ openCollector }) => nextTurn(openCollector(otel)));
    collector.catch(() => (collector = undefined));
    return (await collector)(items);
  };
}

function reporting({ signal, endpoint }: OtelSettings, health: DeliveryHealth, log: Log): DeliveryObserver {
  const items = `${SIGNALS[signal].item}s`;
  let lastError: string | undefined;
  return {
    sent(count) {
      if (lastError !== undefined) log.info(`${endpoint} accepts ${items} again`);
      lastError = undefined;
      health.sent += count;
    },
    dropped(count, why, reason) {
      health.dropped(count, why);
      const cause = why === 'internal' ? 'could not be encoded' : `${endpoint} ${why}`;
      log.often(`${items} ${why}`, `dropped ${count} ${items} that ${cause}: ${reason}`);
    },
    failed(reason) {
      health.failures++;
      if (reason !== lastError)
        log.warn(`cannot send ${items} to ${endpoint}, will retry: ${reason}. ${COLLECTOR_FIX[signal]}`);
      lastError = reason;
    },
  };
}

/** Empties the outbox of each signal that is on until `stop` aborts. Neither waits for the other. */
export function sendOutboxes(
  config: DaemonConfig,
  outboxes: Outboxes,
  health: Health,
  stop: AbortSignal,
): Promise<void>[] {
  const send = <T>(otel: OtelSettings | undefined, queue: Queue<T>, load: LoadCollector<T>): Promise<void>[] =>
    otel?.enabled ? [deliver(queue, lazily(load, otel), reporting(otel, health[otel.signal], config.log), stop)] : [];
  return [
    ...send(config.otel, outboxes.traces, () => import('../traces/collector.ts')),
    ...send(config.logs.otel, outboxes.logs, () => import('../logs/collector.ts')),
  ];
}
