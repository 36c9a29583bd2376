/** The exporter's log, on standard error. A reader of it that stalls loses lines, and holds nothing up. */
import pino from 'pino';
import { printable } from '../printable.ts';
import type { Settings } from '../settings/table.ts';

const MAX_UNWRITTEN_BYTES = 1024 * 1024;
const REPEAT_MILLIS = 10_000;

/** Where the exporter says what happens. */
export interface Log extends Record<Settings['logLevel'], (message: string) => void> {
  /** Warns of something that may happen thousands of times a second: at most every ten seconds for each topic. */
  often(topic: string, message: string): void;
  /** Waits a moment for what has not been written. */
  flush(): Promise<void>;
}

function asText(line: string): string {
  const { time, level, msg } = JSON.parse(line) as { time: string; level: string; msg: string };
  return `${time} ${level.toUpperCase().padEnd(5)} ${printable(msg)}\n`;
}

/** Opens the log. */
export function openLog({ logLevel, logFormat }: Settings): Log {
  const output = pino.destination({ fd: 2, sync: false, maxLength: MAX_UNWRITTEN_BYTES });
  output.on('error', () => undefined);
  const logger = pino(
    {
      level: logLevel,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write: (line) => void output.write(logFormat === 'json' ? line : asText(line)) },
  );
  const topics = new Map<string, { quietUntil: number; held: number }>();
  return {
    debug: (message) => logger.debug(message),
    info: (message) => logger.info(message),
    warn: (message) => logger.warn(message),
    error: (message) => logger.error(message),
    often(topic, message) {
      const last = topics.get(topic);
      if (last && performance.now() < last.quietUntil) return void last.held++;
      topics.set(topic, { quietUntil: performance.now() + REPEAT_MILLIS, held: 0 });
      logger.warn(last?.held ? `${message} (and ${last.held} more like it since the last such line)` : message);
    },
    flush: () =>
      new Promise((resolve) => {
        setTimeout(resolve, 500);
        output.once('close', resolve).end();
      }),
  };
}
