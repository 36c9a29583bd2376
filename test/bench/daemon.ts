/** The parts of the benchmark that watch the exporter over time: idle, and beside a large master. */
import { readdirSync, readFileSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { splayed, withStream } from './loads.ts';
import { measureSaltscope, type Onlooker, startScrape } from './measure.ts';

/** By then V8 has given back what the start needed. */
const SETTLE_SECONDS = 30;
const IDLE_SECONDS = 60;
const SPLAY_SECONDS = 600;
const SCRAPE_MILLIS = 15_000;

/** `stat` counts in ticks of 10 ms, which is too coarse for an idle process. */
const preciseCpuSeconds = (pid: number): number =>
  readdirSync(`/proc/${pid}/task`)
    .map((thread) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')))
    .reduce((sum, nanoseconds) => sum + nanoseconds / 1e9, 0);

export async function idle(): Promise<void> {
  await measureSaltscope(undefined, async ({ pid, cost }) => {
    await sleep(SETTLE_SECONDS * 1000);
    const before = preciseCpuSeconds(pid);
    await sleep(IDLE_SECONDS * 1000);
    const percent = (100 * (preciseCpuSeconds(pid) - before)) / IDLE_SECONDS;
    const { nowMiB, peakMiB } = cost();
    console.log(`\nIdle: ${nowMiB.toFixed(0)} MiB (${peakMiB.toFixed(0)} at most), ${percent.toFixed(2)}% of a core`);
  });
}

export async function largeMaster(): Promise<void> {
  const scrape: Onlooker = async ({ url }, isOver) => {
    let worst = 0;
    for (; !isOver(); await sleep(SCRAPE_MILLIS)) {
      const start = performance.now();
      await finished((await startScrape(url, { 'Accept-Encoding': 'gzip' })).resume());
      worst = Math.max(worst, performance.now() - start);
    }
    console.log(`  The slowest scrape took ${worst.toFixed(0)} ms`);
  };
  const name = 'Scheduled highstates of 20,000 minions with 500 states, over ten minutes';
  await withStream(name, splayed(20_000, 500, SPLAY_SECONDS), async (stream) => {
    const { cpuSeconds, peakMiB, spans } = await measureSaltscope({ ...stream, seconds: SPLAY_SECONDS }, scrape);
    console.log(`  ${(cpuSeconds / SPLAY_SECONDS).toFixed(2)} of a core, ${peakMiB.toFixed(0)} MiB, ${spans} spans`);
  });
}
