/** Sends a load at its usual size and at ten times that, to see how its cost grows and how long the bus waits. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeTempDir } from '../lab/processes.ts';
import { type Load, withStream } from './loads.ts';
import { measureSaltscope, type Onlooker, scrape } from './measure.ts';

/** A load that can be made in any size. */
export interface GrowingLoad {
  /** What its size counts. */
  name: string;
  usual: number;
  of(size: number): Load;
  logs?: boolean;
}

const POLL_MILLIS = 500;
const POLLED = [
  'metrics',
  ...['runs', 'runs/last', 'runs/last/timeline', 'nodes', 'fleet', 'jobs'].map((path) => `api/v1/${path}`),
];

/** Starts the timer in `pauses.js`, and scrapes once, just after the last event. */
const watch: Onlooker = async ({ url, pid }, isOver) => {
  process.kill(pid, 'SIGUSR2');
  while (!isOver()) await sleep(100);
  await scrape(url);
};

/** Starts that timer, and asks in turn for what Prometheus and an open page would. */
const poll: Onlooker = async ({ url, pid }, isOver) => {
  process.kill(pid, 'SIGUSR2');
  for (let turn = 0; !isOver(); await sleep(POLL_MILLIS)) {
    const response = await fetch(`${url}/${POLLED[turn++ % POLLED.length]}`);
    await response.body?.pipeTo(new WritableStream());
  }
};

async function measureAt(size: number, load: GrowingLoad, onlooker = watch): Promise<number> {
  const file = join(makeTempDir('pause'), 'millis');
  const env = {
    NODE_OPTIONS: `--import ${new URL('pauses.js', import.meta.url).href}`,
    BENCH_PAUSE_FILE: file,
    ...(load.logs && { OTEL_LOGS_EXPORTER: 'otlp' }),
  };
  const { cpuSeconds, peakMiB } = await withStream(
    `${size.toLocaleString('en')} ${load.name}${onlooker === poll ? ', polled' : ''}`,
    load.of(size),
    (stream) => measureSaltscope(stream, onlooker, { env, waitsForQuiet: true }),
  );
  const pause = Number(readFileSync(file, 'utf8'));
  console.log(`  ${cpuSeconds.toFixed(2)} CPU s, ${peakMiB.toFixed(0)} MiB, longest pause ${pause.toFixed(0)} CPU ms`);
  return cpuSeconds;
}

export const growthOf = (load: GrowingLoad) => async (): Promise<void> => {
  const [small, large] = [await measureAt(load.usual, load), await measureAt(10 * load.usual, load)];
  console.log(`  Ten times the load: ${(large / small).toFixed(1)} times the CPU`);
  await measureAt(10 * load.usual, load, poll);
};
