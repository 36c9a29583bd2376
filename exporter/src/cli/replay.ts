import { once } from 'node:events';
import { plural } from '../contract/wording/runs.ts';
import { Failure } from '../failure.ts';
import { printable } from '../printable.ts';
import type { Settings } from '../settings/table.ts';
import { encodeSpans } from '../otlp/protobuf/spans.ts';
import { readLogsSettings, readOtelSettings } from '../otlp/settings.ts';
import type { Span } from '../traces/span.ts';
import { shifted } from '../traces/state-span.ts';
import type { ReplayedLogs } from './replay-logs.ts';
import { sender } from './replay-sender.ts';
import { nameOfPath } from './paths.ts';
import { readSavedRuns } from './saved-runs.ts';
import { terminalWidth } from './terminal/text.ts';
import { waterfall } from './terminal/waterfall.ts';

const SPANS_PER_LINE = 1000;

interface ReplayFlags {
  output: 'tree' | 'otlp' | 'otlp-json';
  full?: boolean;
  now?: boolean;
}

/** Takes the spans of one trace. */
type Writer = (spans: Span[]) => Promise<void>;

async function print(text: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

function treeWriter(full: boolean): Writer {
  let traces = 0;
  return (spans) => print((traces++ > 0 ? '\n' : '') + waterfall(spans, terminalWidth(), full));
}

async function jsonWriter(): Promise<Writer> {
  const { toOtlpJson } = await import('../otlp/json-spans.ts');
  return async (spans) => {
    for (let at = 0; at < spans.length; at += SPANS_PER_LINE) {
      await print(Buffer.concat([toOtlpJson(spans.slice(at, at + SPANS_PER_LINE)), Buffer.from('\n')]));
    }
  };
}

async function otlpWriters(): Promise<{ write?: Writer; logs?: ReplayedLogs }> {
  const otel = readOtelSettings(process.env);
  const { otel: forLogs, warning } = readLogsSettings(process.env);
  if (warning) process.stderr.write(`saltscope: ${printable(warning)}\n`);
  const logs = forLogs && new (await import('./replay-logs.ts')).ReplayedLogs(forLogs);
  if (!otel.enabled) {
    if (logs) return { logs };
    throw new Failure('OTEL_SDK_DISABLED or OTEL_TRACES_EXPORTER turns sending off', 'Unset it.');
  }
  const send = sender(otel, encodeSpans, (await import('../otlp/collector.ts')).openCollector(otel));
  const write: Writer = async (spans) => {
    await send(spans);
    await print(`Sent ${plural(spans.length, 'span')} of ${printable(spans[0]!.name)} as trace ${spans[0]!.traceId}\n`);
  };
  return { write, logs };
}

async function writersFor({ output, full }: ReplayFlags): ReturnType<typeof otlpWriters> {
  if (output === 'otlp') return otlpWriters();
  return { write: output === 'tree' ? treeWriter(!!full) : await jsonWriter() };
}

/** `saltscope replay`. */
export async function replayCommand(settings: Settings, flags: ReplayFlags, path: string): Promise<void> {
  const { write, logs } = await writersFor(flags);
  const waiting: Span[][] = [];
  const shifts = new Map<string, number>();
  const take = (spans: Span[]): void => {
    const [first] = spans;
    if (!first) return;
    if (flags.now && !shifts.has(first.traceId)) shifts.set(first.traceId, Date.now() * 1000 - first.end);
    waiting.push(flags.now ? spans.map((span) => shifted(span, shifts.get(first.traceId)!)) : spans);
  };
  const traces = await readSavedRuns(path, settings, {
    spans: write && take,
    opened: (pipeline) => logs?.follow(pipeline, write !== undefined, flags.now ? shifts : undefined),
    async drained() {
      for (const spans of waiting.splice(0)) await write!(spans);
      await logs?.send();
    },
  });
  const records = (await logs?.finish(settings.jid.length === 0)) ?? 0;
  if (logs) await print(`Sent ${plural(records, 'log record')}\n`);
  if (traces === 0 && records === 0) {
    throw new Failure(
      `${nameOfPath(path)} has only jobs that get no trace`,
      'Add --trace-jobs all to trace every job.',
    );
  }
}
