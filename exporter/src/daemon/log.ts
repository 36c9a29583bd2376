/** The exporter's log, on standard error. If its reader stalls, lines are dropped and nothing blocks. */
import pino from 'pino';
import { printable } from '../printable.ts';
import type { Settings } from '../settings/table.ts';

const MAX_UNWRITTEN_BYTES = 1024 * 1024;
const REPEAT_MILLIS = 10_000;

/** The exporter's logger. */
export interface Log extends Record<Settings['logLevel'], (message: string) => void> {
  /** Warns of something that may happen thousands of times a second: at most every ten seconds for each topic. */
  often(topic: string, message: string): void;
  /** Waits a moment for what has not been written. */
  flush(): Promise<void>;
}

/** A destination that writes text in place of JSON. pino sets the `last…` fields before each write. */
function textDestination(output: pino.DestinationStream): pino.DestinationStream {
  const destination = {
    [pino.symbols.needsMetadataGsym]: true,
    lastLevel: 0,
    lastMsg: '',
    write(): void {
      const level = pino.levels.labels[destination.lastLevel]!.toUpperCase();
      output.write(`${new Date().toISOString()} ${level.padEnd(5)} ${printable(destination.lastMsg)}\n`);
    },
  };
  return destination;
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
    logFormat === 'json' ? { write: (line) => void output.write(line) } : textDestination(output),
  );
  const topics = new Map<string, { quietUntil: number; suppressed: number }>();
  return {
    debug: (message) => logger.debug(message),
    info: (message) => logger.info(message),
    warn: (message) => logger.warn(message),
    error: (message) => logger.error(message),
    often(topic, message) {
      const last = topics.get(topic);
      if (last && performance.now() < last.quietUntil) return void last.suppressed++;
      topics.set(topic, { quietUntil: performance.now() + REPEAT_MILLIS, suppressed: 0 });
      logger.warn(last?.suppressed ? `${message} (${last.suppressed} similar messages suppressed)` : message);
    },
    flush: () =>
      new Promise((resolve) => {
        setTimeout(resolve, 500);
        output.once('close', resolve).end();
      }),
  };
}
