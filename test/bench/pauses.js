// Loaded into the exporter. It writes the most CPU time that its main thread has taken between two turns of its loop.
import { readFileSync, writeFileSync } from 'node:fs';
import process from 'node:process';
import { clearInterval, setInterval } from 'node:timers';
import { isMainThread } from 'node:worker_threads';

const cpuMillis = () => parseInt(readFileSync('/proc/thread-self/schedstat', 'utf8')) / 1e6;

let [before, longest] = [undefined, 0];
function look() {
  const now = cpuMillis();
  if (now - before > longest) writeFileSync(process.env.BENCH_PAUSE_FILE, String((longest = now - before)));
  before = now;
}

// The first signal says that the exporter has started, and reads the bus. After the second it no longer does.
if (isMainThread)
  process.once('SIGUSR2', () => {
    const timer = setInterval(look, 20).unref();
    process.once('SIGTERM', () => clearInterval(timer));
  });
