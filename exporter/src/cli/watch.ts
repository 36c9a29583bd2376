import { Failure } from '../failure.ts';
import { printable } from '../printable.ts';
import type { Settings } from '../settings/table.ts';
import { pause } from '../sources/retry.ts';
import { ExporterAway, ExporterClient } from './exporter-client.ts';
import { stopSignal } from './stop-signal.ts';
import { explanation } from './terminal/explanation.ts';
import { ChangeLog, screenLines, type Watched } from './terminal/live.ts';
import { colors, cut, terminalWidth } from './terminal/text.ts';

const POLL_MILLIS = 500;
const MAX_RUNS = 20;
/** How a run ended is not known: it was not found, or the exporter stayed away. It must not read as a failed run. */
const UNKNOWN = 3;
const INTERRUPTED = 130;
const ESCAPE = '\x1b[';

/** Shows what is watched, or what is being waited for. */
interface Display {
  show(runs: Watched[], waiting?: string): void;
  close(): void;
}

function screen(): Display {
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
  let told: string | undefined;
  return {
    show(runs, waiting) {
      if (waiting !== undefined && waiting !== told) process.stderr.write(`${waiting}\n`);
      told = waiting;
      for (const line of changes.lines(runs, Date.now())) process.stdout.write(`${line}\n`);
    },
    close: () => undefined,
  };
}

/** The runs that are under way or were a moment ago, or else the last one. */
async function currentRuns(client: ExporterClient, before: Watched[]): Promise<Watched[]> {
  const all = await client.runs(MAX_RUNS);
  const wasRunning = new Set(before.flatMap(({ run }) => (run.status === 'running' ? run.jid : [])));
  const current = all.filter(({ jid, status }) => status === 'running' || wasRunning.has(jid));
  const runs = current.length > 0 ? current : all.slice(0, 1);
  return Promise.all(runs.map(async (run) => ({ run, nodes: await client.nodes(run.jid) })));
}

/** `saltscope watch`. */
export async function watch(settings: Settings, _flags: unknown, jid: string | undefined): Promise<void> {
  const signal = stopSignal();
  const client = new ExporterClient(settings, signal);
  const display = process.stdout.isTTY && process.env.TERM !== 'dumb' ? screen() : plainLines();
  let runs: Watched[] = [];
  let answeredAt = Date.now();

  /** Looks once, and gives the chosen run's explanation if it has ended. */
  const look = async (): Promise<string | undefined> => {
    if (jid === undefined) return void (runs = await currentRuns(client, runs));
    const run = await client.run(jid);
    if (!run) {
      const fix = 'Check the jid. A job that is no state run or orchestration has no progress to watch.';
      throw new ExporterAway(`the exporter at ${client.address} knows no run ${jid}`, fix);
    }
    runs = [{ run, nodes: await client.nodes(jid) }];
    if (run.status === 'running') return undefined;
    process.exitCode = run.status === 'success' ? 0 : 1;
    return explanation(run, Date.now(), { width: terminalWidth(), full: false });
  };

  let ending: string | undefined;
  try {
    while (!signal.aborted) {
      try {
        ending = await look();
        answeredAt = Date.now();
        display.show(runs);
      } catch (error) {
        if (!(error instanceof ExporterAway)) throw error;
        if (signal.aborted) break;
        if (Date.now() - answeredAt >= settings.patience) throw new Failure(error.message, error.fix, UNKNOWN);
        display.show(runs, printable(`Waiting: ${error.message}`));
      }
      if (ending !== undefined) break;
      await pause(POLL_MILLIS, signal);
    }
  } finally {
    display.close();
  }
  if (ending !== undefined) process.stdout.write(`\n${ending}`);
  else if (jid !== undefined) process.exitCode = INTERRUPTED;
}
