/** Sends a stream to one program over a Unix socket, and reads what that cost from Linux's `/proc`. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer as createHttpServer, get, type IncomingMessage } from 'node:http';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { EXPORTER_ENTRY } from '../../demo/exporter.ts';
import { freePort, LOOPBACK } from '../lab/loopback.ts';
import { makeTempDir } from '../lab/processes.ts';
import type { Stream } from './loads.ts';

const TICKS_PER_SECOND = 100;
/** Longer than the exporter's grace, after which its last spans go. */
const QUIET_MILLIS = 3000;
const QUIET_CPU_SECONDS = 0.05;
const MAX_TRIES = 200;

/** The clone's build, or the command of an installed package. */
export const SALTSCOPE: [program: string, ...args: string[]] = process.env.BENCH_COMMAND
  ? [process.env.BENCH_COMMAND]
  : [process.execPath, ...(process.env.BENCH_NODE_FLAGS?.split(' ') ?? []), EXPORTER_ENTRY];

/** What a whole process has cost since it started. */
export interface Cost {
  cpuSeconds: number;
  /** The part of that on the thread that reads the bus. */
  mainSeconds: number;
  peakMiB: number;
  nowMiB: number;
}

/** Runs beside a stream for as long as `isOver` says no. */
export type Onlooker = (
  exporter: { url: string; pid: number; cost: () => Cost },
  isOver: () => boolean,
) => Promise<void>;

function secondsIn(statFile: string): number {
  const fields = readFileSync(statFile, 'utf8').split(') ')[1]!.split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

export function costOf(pid: number): Cost {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const mebibytes = (name: string): number => Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)![1]) / 1024;
  const [cpuSeconds, mainSeconds] = [secondsIn(`/proc/${pid}/stat`), secondsIn(`/proc/${pid}/task/${pid}/stat`)];
  return { cpuSeconds, mainSeconds, peakMiB: mebibytes('VmHWM'), nowMiB: mebibytes('VmRSS') };
}

async function untilQuiet(pid: number): Promise<Cost> {
  for (let before = costOf(pid); ;) {
    await sleep(QUIET_MILLIS);
    const after = costOf(pid);
    if (after.cpuSeconds - before.cpuSeconds <= QUIET_CPU_SECONDS) return after;
    before = after;
  }
}

async function* chunksOf({ path, bytes, seconds }: Stream): AsyncGenerator<Buffer> {
  const start = performance.now();
  let sent = 0;
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    const early = start + (1000 * (seconds ?? 0) * sent) / bytes - performance.now();
    if (early > 0) await sleep(early);
    sent += chunk.length;
    yield chunk;
  }
}

async function feeding<T>(
  command: (socket: string, dir: string) => [program: string, args: string[], env?: NodeJS.ProcessEnv],
  work: (pid: number, send: (stream: Stream | undefined) => Promise<void>) => Promise<T>,
): Promise<T> {
  const dir = makeTempDir('bench');
  const path = join(dir, 'bus.ipc');
  const server = createServer().listen(path);
  const [program, args, env] = command(path, dir);
  const child = spawn(program, args, { env: { PATH: process.env.PATH, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.on('data', (text) => (log += String(text)));
  const exited = once(child, 'exit');
  const died = exited.then(() => Promise.reject(new Error(`${program} ended early:\n${log}`)));
  const connected = once(server, 'connection') as Promise<[Socket]>;
  const send = async (stream: Stream | undefined): Promise<void> => {
    const [socket] = await connected;
    socket.on('error', () => undefined);
    if (stream) await pipeline(chunksOf(stream), socket, { end: false });
  };
  try {
    return await Promise.race([died, work(child.pid!, send)]);
  } finally {
    child.kill();
    await exited;
    server.close();
    rmSync(dir, { recursive: true });
  }
}

export const measureBaseline = (stream: Stream): Promise<Cost> =>
  feeding(
    (socket) => [
      process.execPath,
      [fileURLToPath(new URL('baseline.js', import.meta.url)), socket, String(stream.bytes)],
    ],
    (pid, send) => send(stream).then(() => untilQuiet(pid)),
  );

/** On a connection of its own: on a busy machine, the exporter may close an idle one just as `fetch` uses it again. */
export async function startScrape(url: string, headers: Record<string, string> = {}): Promise<IncomingMessage> {
  const [response] = (await once(get(`${url}/metrics`, { agent: false, headers }), 'response')) as [IncomingMessage];
  return response;
}

export const scrape = async (url: string): Promise<string> => text(await startScrape(url));

/** Gives the sum of each metric whose name has this prefix. */
export async function totalsAt(url: string, prefix: string): Promise<(name: string) => number> {
  const page = await scrape(url);
  const series = (name: string): RegExp => new RegExp(`^${prefix}${name}(?:\\{.*\\})? (.+)$`, 'gm');
  return (name) => [...page.matchAll(series(name))].reduce((sum, [, value]) => sum + Number(value), 0);
}

/** Measures salt-exporter with its default metrics and no accepted keys. It fails unless every return was counted. */
export async function measureSaltExporter(stream: Stream): Promise<Cost> {
  const port = String(await freePort());
  return feeding(
    (socket, dir) => {
      mkdirSync(join(dir, 'minions'));
      return ['salt-exporter', ['-ipc-file', socket, '-host', LOOPBACK, '-port', port], { SALT_PKI_DIR: dir }];
    },
    async (pid, send) => {
      const cost = await send(stream).then(() => untilQuiet(pid));
      const total = await totalsAt(`http://${LOOPBACK}:${port}`, 'salt_');
      const counted = total('function_responses_total') + total('scheduled_job_return_total');
      if (counted < stream.returns) throw new Error(`salt-exporter counted ${counted} of ${stream.returns} returns`);
      return cost;
    },
  );
}

/** How a measurement differs from the usual one. */
export interface Setup {
  /** Further flags for `saltscope run`. */
  args?: string[];
  env?: NodeJS.ProcessEnv;
  /** Nothing is scraped while the exporter is at work, which for thousands of nodes would add to its cost. */
  waitsForQuiet?: boolean;
  /** How long the collector takes for a request. */
  collectorMillis?: number;
  /** The onlooker stays until all work is done, and not only until the stream has been sent. */
  watchesToEnd?: boolean;
}

/** Measures the built exporter with its default settings. It fails unless every event was read and every span sent. */
export async function measureSaltscope(
  stream?: Stream,
  onlooker?: Onlooker,
  { args: flags = [], env: variables, collectorMillis = 0, watchesToEnd, waitsForQuiet }: Setup = {},
): Promise<Cost & { spans: number; dataBytes: number; startSeconds: number }> {
  const sink = createHttpServer((request, response) =>
    request
      .resume()
      .on('end', () => (collectorMillis > 0 ? setTimeout(() => response.end(), collectorMillis) : response.end())),
  );
  await once(sink.listen(0, LOOPBACK), 'listening');
  const env = {
    OTEL_LOGS_EXPORTER: process.env.OTEL_LOGS_EXPORTER,
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://${LOOPBACK}:${(sink.address() as AddressInfo).port}`,
    ...variables,
  };
  const listen = `${LOOPBACK}:${await freePort()}`;
  const url = `http://${listen}`;
  const [program, ...args] = SALTSCOPE;
  return feeding(
    (socket, dir) => [
      program,
      [...args, 'run', '--source', `ipc://${socket}`, '--listen', listen, '--data-dir', join(dir, 'data'), ...flags],
      env,
    ],
    async (pid, send) => {
      await send(undefined);
      // The first request also loads the client, which is no part of the exporter's time.
      if (onlooker) await (await fetch(`${url}/healthz`)).text();
      const startSeconds = costOf(pid).cpuSeconds;
      let isOver = false;
      const looking = onlooker?.({ url, pid, cost: () => costOf(pid) }, () => isOver);
      const stopLooking = async (): Promise<void> => ((isOver = true), looking);
      await send(stream);
      if (onlooker) await sleep(QUIET_MILLIS);
      if (!watchesToEnd) await stopLooking();
      for (let tries = 1; ; tries++) {
        await (waitsForQuiet ? untilQuiet(pid) : sleep(QUIET_MILLIS));
        const cost = costOf(pid);
        const total = await totalsAt(url, 'saltscope_');
        const left = ['events_skipped_total', 'open_jobs', 'spans_waiting', 'spans_dropped_total'].filter(total);
        left.push(...['log_records_waiting', 'log_records_dropped_total'].filter(total));
        if (total('events_total') !== (stream?.events ?? 0)) left.push('events_total');
        if (left.length === 0) await stopLooking();
        if (left.length === 0)
          return { ...cost, startSeconds, spans: total('spans_sent_total'), dataBytes: total('store_bytes') };
        if (tries === MAX_TRIES) throw new Error(`The exporter did not do all the work: see ${left.join(', ')}`);
      }
    },
  ).finally(() => sink.close().closeAllConnections());
}
