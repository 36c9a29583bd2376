import { statSync } from 'node:fs';
import { Baselines } from '../baselines/baselines.ts';
import { BAD_USAGE, Failure } from '../failure.ts';
import { findingsOf } from '../findings/findings.ts';
import type { RunDetail } from '../findings/views.ts';
import { nodeRows } from '../progress/node-rows.ts';
import { stepViews, summarise } from '../progress/summaries.ts';
import type { Settings } from '../settings/table.ts';
import { allWork } from '../trees/tree.ts';
import { ExporterClient } from './exporter-client.ts';
import { readSavedRuns } from './saved-runs.ts';
import { explanation } from './terminal/explanation.ts';
import { terminalWidth } from './terminal/text.ts';

interface ExplainFlags {
  output: 'text' | 'json';
  full?: boolean;
  history?: string[];
}

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

async function savedRuns(path: string, settings: Settings, history: string[]): Promise<RunDetail[]> {
  const baselines = new Baselines();
  const everything = { ...settings, jid: [], since: undefined, until: undefined };
  for (const earlier of history) await readSavedRuns(earlier, everything, { baselines });

  const { jid: wanted } = settings;
  // The runs before a chosen one are its history. A job cache may hold a day's jobs, so there the choice stands.
  const reading: Settings =
    wanted.length === 0 || statOf(path)?.isDirectory() ? settings : { ...settings, jid: [], traceJobs: 'all' };
  const runs: RunDetail[] = [];
  await readSavedRuns(path, reading, {
    baselines,
    trace({ trace, findings = findingsOf(trace, baselines) }) {
      if (wanted.length > 0 && ![...allWork(trace.tree)].some(({ jid }) => wanted.includes(jid))) return;
      runs.push({ ...summarise(trace, nodeRows(trace)), steps: stepViews(trace.tree), findings });
    },
  });
  if (runs.length > 0) return runs;
  const name = path === '-' ? 'standard input' : path;
  throw wanted.length > 0
    ? new Failure(`${name} has no job ${wanted.join(' or ')}`)
    : new Failure(
        `${name} has no orchestration, state run or failed job`,
        'Add --trace-jobs all to explain every job.',
      );
}

async function exportersRun(jid: string, settings: Settings): Promise<RunDetail> {
  const client = new ExporterClient(settings);
  // A caller may choose any text as a jid, but such a word is more often a file's name with a slip in it.
  const doubt = /^\d{20}/.test(jid) ? '' : `there is no file ${jid}, and `;
  const run = await client.run(jid).catch((error: unknown) => {
    throw error instanceof Failure ? new Failure(doubt + error.message, error.fix, error.exitCode) : error;
  });
  if (run) return run;
  throw new Failure(
    `${doubt}the exporter at ${client.address} knows no run ${jid}`,
    `For one that it did not see, or no longer keeps, try the job cache: saltscope explain /var/cache/salt/master/jobs --jid ${jid}`,
  );
}

/** `saltscope explain`. */
export async function explain(settings: Settings, flags: ExplainFlags, subject: string): Promise<void> {
  const isPath = /^-?$|[/.]/.test(subject) || statOf(subject) !== undefined;
  if (!isPath && flags.history) {
    throw new Failure(
      '--history goes with a saved run',
      'The exporter compares a run with its own history.',
      BAD_USAGE,
    );
  }
  const runs = isPath
    ? await savedRuns(subject, settings, flags.history ?? [])
    : [await exportersRun(subject, settings)];
  if (flags.output === 'json') {
    const flat = runs.map(({ findings, steps, ...summary }) => ({ ...summary, ...findings, steps }));
    process.stdout.write(`${JSON.stringify({ runs: flat }, null, 2)}\n`);
    return;
  }
  const layout = { width: terminalWidth(), full: flags.full === true };
  process.stdout.write(runs.map((run) => explanation(run, Date.now(), layout)).join('\n'));
}
