import { Failure } from '../failure.ts';
import { printable } from '../printable.ts';
import type { Settings } from '../settings/table.ts';
import { pause } from '../sources/retry.ts';
import { ExporterUnavailable, ExporterClient } from './exporter-client.ts';
import { stopSignal } from './stop-signal.ts';
import { explanation } from './terminal/explanation.ts';
import { ChangeLog, screenLines, type WatchedRun } from './terminal/live.ts';
import { colors, cut, terminalWidth } from './terminal/text.ts';

const POLL_MILLIS = 500;
const MAX_RUNS = 20;
/** The exit code if the run was not found or the exporter stayed unreachable. It must differ from a failed run's. */
const EXIT_UNKNOWN = 3;
const EXIT_INTERRUPTED = 130;
const ESCAPE = '\x1b[';

/** Shows the runs, and why `watch` is waiting if it is. */
interface Display {
  show(runs: WatchedRun[], waiting?: string): void;
  close(): void;
}

function fullScreen(): Display {
  const { stdout } = process;
  stdout.write(`${ESCAPE}?1049h${ESCAPE}?25l`);
  return {
    show(runs, waiting) {
      const notice = waiting === undefined ? [] : [colors.yellow(cut(waiting, terminalWidth()))];
      const height = (stdout.rows || 24) - 1 - notice.length;
      const lines = waiting && runs.length === 0 ? [] : screenLines(runs, Date.now(), terminalWidth(), height);
      stdout.write(`${ESCAPE}H${[...notice, ...lines].map((line) => `${ESCAPE}2K${line}\n`).join('')}${ESCAPE}J`);
    },
    close: () => void stdout.write(`${ESCAPE}?25h${ESCAPE}?1049l`),
  };
}

function plainLines(): Display {
  const changes = new ChangeLog();
  let lastNotice: string | undefined;
  return {
    show(runs, waiting) {
      if (waiting !== undefined && waiting !== lastNotice) process.stderr.write(`${waiting}\n`);
      lastNotice = waiting;
      for (const line of changes.lines(runs, Date.now())) process.stdout.write(`${line}\n`);
    },
    close: () => undefined,
  };
}

/** The runs that are running or were at the last poll, or else the most recent run. */
async function currentRuns(client: ExporterClient, previous: WatchedRun[]): Promise<WatchedRun[]> {
  const all = await client.runs(MAX_RUNS);
  const wasRunning = new Set(previous.flatMap(({ run }) => (run.status === 'running' ? run.jid : [])));
  const current = all.filter(({ jid, status }) => status === 'running' || wasRunning.has(jid));
  const runs = current.length > 0 ? current : all.slice(0, 1);
  return Promise.all(runs.map(async (run) => ({ run, nodes: await client.nodes(run.jid) })));
}

/** `saltscope watch`. */
export async function watch(settings: Settings, _flags: unknown, jid: string | undefined): Promise<void> {
  const signal = stopSignal();
  const client = new ExporterClient(settings, signal);
  const display = process.stdout.isTTY && process.env.TERM !== 'dumb' ? fullScreen() : plainLines();
  let runs: WatchedRun[] = [];
  let lastResponseAt = Date.now();

  /** Polls once. Returns the explanation of the run with this jid, if it has ended. */
  const poll = async (): Promise<string | undefined> => {
    if (jid === undefined) return void (runs = await currentRuns(client, runs));
    const run = await client.run(jid);
    if (!run) {
      const fix = 'Check the jid. Only state runs and orchestrations can be watched.';
      throw new ExporterUnavailable(`the exporter at ${client.address} has no run ${jid}`, fix);
    }
    runs = [{ run, nodes: await client.nodes(jid) }];
    if (run.status === 'running') return undefined;
    process.exitCode = run.status === 'success' ? 0 : 1;
    return explanation(run, Date.now(), { width: terminalWidth(), full: false });
  };

  let finalReport: string | undefined;
  try {
    while (!signal.aborted) {
      try {
        finalReport = await poll();
        lastResponseAt = Date.now();
        display.show(runs);
      } catch (error) {
        if (!(error instanceof ExporterUnavailable)) throw error;
        if (signal.aborted) break;
        if (Date.now() - lastResponseAt >= settings.patience) throw new Failure(error.message, error.fix, EXIT_UNKNOWN);
        display.show(runs, printable(`Waiting: ${error.message}`));
      }
      if (finalReport !== undefined) break;
      await pause(POLL_MILLIS, signal);
    }
  } finally {
    display.close();
  }
  if (finalReport !== undefined) process.stdout.write(`\n${finalReport}`);
  else if (jid !== undefined) process.exitCode = EXIT_INTERRUPTED;
}
