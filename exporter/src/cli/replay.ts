import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../failure.ts';
import { printable } from '../printable.ts';
import type { Settings } from '../settings/table.ts';
import { backoffMillis, sendAll, SPANS_PER_REQUEST } from '../traces/delivery.ts';
import { COLLECTOR_FIX, readOtelSettings } from '../traces/otel-settings.ts';
import { inBatches, shifted, type Span } from '../traces/span.ts';
import { nameOfPath } from './paths.ts';
import { readSavedRuns } from './saved-runs.ts';
import { plural, terminalWidth } from './terminal/text.ts';
import { waterfall } from './terminal/waterfall.ts';

interface ReplayFlags {
  output: 'tree' | 'otlp' | 'otlp-json';
  full?: boolean;
  now?: boolean;
}

/** Takes the spans of one trace. */
type Writer = (spans: Span[]) => Promise<void>;

const MAX_ATTEMPTS = 3;

async function print(text: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

function treeWriter(full: boolean): Writer {
  let traces = 0;
  return (spans) => print((traces++ > 0 ? '\n' : '') + waterfall(spans, terminalWidth(), full));
}

async function jsonWriter(): Promise<Writer> {
  const { toOtlpJson } = await import('../traces/otlp-json.ts');
  return async (spans) => {
    for (const batch of inBatches(spans, SPANS_PER_REQUEST)) {
      await print(Buffer.concat([toOtlpJson(batch), Buffer.from('\n')]));
    }
  };
}

async function otlpWriter(): Promise<Writer> {
  const otel = readOtelSettings(process.env);
  if (!otel.enabled) throw new Failure('OTEL_SDK_DISABLED or OTEL_TRACES_EXPORTER turns sending off', 'Unset it.');
  const send = (await import('../traces/collector.ts')).openCollector(otel);
  const observer = {
    sent: (): void => undefined,
    dropped(count: number, _why: string, reason: string): void {
      process.stderr.write(`saltscope: ${otel.endpoint} did not take ${plural(count, 'span')}: ${printable(reason)}\n`);
      process.exitCode = 1;
    },
  };
  return async (spans) => {
    for (const batch of inBatches(spans, SPANS_PER_REQUEST)) {
      for (let attempt = 1; ; attempt++) {
        const reply = await sendAll(batch, send, observer);
        if (!reply) break;
        if (reply.kind === 'refused' || attempt === MAX_ATTEMPTS || reply.reason.includes('ECONNREFUSED')) {
          throw new Failure(`cannot send spans to ${otel.endpoint}: ${reply.reason}`, COLLECTOR_FIX);
        }
        await sleep(backoffMillis(attempt, reply));
      }
    }
    await print(`Sent ${plural(spans.length, 'span')} of ${printable(spans[0]!.name)} as trace ${spans[0]!.traceId}\n`);
  };
}

/** `saltscope replay`. */
export async function replay(settings: Settings, flags: ReplayFlags, path: string): Promise<void> {
  const write =
    flags.output === 'tree' ? treeWriter(!!flags.full) : await (flags.output === 'otlp' ? otlpWriter() : jsonWriter());
  const waiting: Span[][] = [];
  const shifts = new Map<string, number>();
  const take = (spans: Span[]): void => {
    const [first] = spans;
    if (!first) return;
    if (flags.now && !shifts.has(first.traceId)) shifts.set(first.traceId, Date.now() * 1000 - first.end);
    waiting.push(flags.now ? spans.map((span) => shifted(span, shifts.get(first.traceId)!)) : spans);
  };
  const traces = await readSavedRuns(path, settings, {
    spans: take,
    async drained() {
      for (const spans of waiting.splice(0)) await write(spans);
    },
  });
  if (traces === 0) {
    throw new Failure(
      `${nameOfPath(path)} has only jobs that get no trace`,
      'Add --trace-jobs all to trace every job.',
    );
  }
}
