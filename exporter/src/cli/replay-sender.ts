import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../failure.ts';
import { printable } from '../printable.ts';
import { backoffMillis, inBatches, type Send, sendAll } from '../traces/delivery.ts';
import type { OtelSettings } from '../traces/otel-settings.ts';
import { COLLECTOR_FIX, SIGNALS } from '../traces/signals.ts';
import { plural } from './terminal/text.ts';

const MAX_ATTEMPTS = 3;

/** Sends spans or log records for a person who is waiting, so it soon gives up. It then throws `Failure`. */
export function sender<T>({ signal, endpoint }: OtelSettings, send: Send<T>): (items: readonly T[]) => Promise<void> {
  const { item } = SIGNALS[signal];
  const observer = {
    sent: (): void => undefined,
    dropped(count: number, _why: string, reason: string): void {
      process.stderr.write(`saltscope: ${endpoint} did not take ${plural(count, item)}: ${printable(reason)}\n`);
      process.exitCode = 1;
    },
  };
  return async (items) => {
    for (const batch of inBatches(items)) {
      for (let attempt = 1; ; attempt++) {
        const reply = await sendAll(batch, send, observer);
        if (!reply) break;
        if (reply.kind === 'refused' || attempt === MAX_ATTEMPTS || reply.reason.includes('ECONNREFUSED')) {
          throw new Failure(`cannot send ${item}s to ${endpoint}: ${reply.reason}`, COLLECTOR_FIX[signal]);
        }
        await sleep(backoffMillis(attempt, reply));
      }
    }
  };
}
