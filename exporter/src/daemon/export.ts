import { setImmediate as nextTurn } from 'node:timers/promises';
import type { DeliveryHealth } from '../metrics/health.ts';
import { deliver, type DeliveryObserver, type Send } from '../otlp/delivery.ts';
import type { OtelSettings } from '../otlp/settings.ts';
import { fixFor, SIGNALS } from '../otlp/signals.ts';
import type { Log } from './log.ts';
import type { DaemonParts } from './parts.ts';

/** The SDK is loaded with the first request. */
function lazily(otel: OtelSettings): Send {
  let collector: Promise<Send> | undefined;
  return async (batches) => {
    // Loading it and writing the first request each take long, so others get a turn between them.
    collector ??= import('../otlp/collector.ts').then(({ openCollector }) => nextTurn(openCollector(otel)));
    collector.catch(() => (collector = undefined));
    return (await collector)(batches);
  };
}

/** Keeps the first number, which is the status. */
const withoutNumbers = (reason: string): string => reason.replace(/(?<=\d\D+)\d+/g, '');

/** What the log calls a queue's receiver and its items, and what it advises for a failure. */
interface Receiver {
  endpoint: string;
  items: string;
  fix(this: void, reason: string): string;
}

/** Counts and logs how a queue's delivery goes. */
export function reporting({ endpoint, items, fix }: Receiver, health: DeliveryHealth, log: Log): DeliveryObserver {
  let lastError: string | undefined;
  return {
    sent(count) {
      if (lastError !== undefined) log.info(`${endpoint} accepts ${items} again`);
      lastError = undefined;
      health.sent.value += count;
    },
    dropped(count, why, reason, atMost) {
      health.dropped[why].value += count;
      const cause = why === 'internal' ? 'could not be encoded' : `${endpoint} ${why}`;
      log.often(`${items} ${why}`, `dropped ${atMost ? 'up to ' : ''}${count} ${items} that ${cause}: ${reason}`);
    },
    failed(reason) {
      health.failures.value++;
      const message = `cannot send ${items} to ${endpoint}, will retry: ${reason}. ${fix(reason)}`;
      // A collector's own message often has counts and times, which differ with each request.
      if (withoutNumbers(reason) !== withoutNumbers(lastError ?? '')) log.warn(message);
      lastError = reason;
    },
  };
}

/** Empties the outbox of each signal that is on until `stop` aborts. Neither waits for the other. */
export function sendOutboxes({ config, store, health }: DaemonParts, stop: AbortSignal): Promise<void>[] {
  return [config.otel, config.logs.otel].flatMap((otel) => {
    if (!otel?.enabled) return [];
    const { signal, endpoint } = otel;
    const receiver = { endpoint, items: `${SIGNALS[signal].item}s`, fix: (reason: string) => fixFor(signal, reason) };
    return deliver(store.outboxes[signal], lazily(otel), reporting(receiver, health[signal], config.log), stop);
  });
}
