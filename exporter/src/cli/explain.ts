import { isTraceId, LAST } from '../api/run-ids.ts';
import { BAD_USAGE, Failure } from '../failure.ts';
import type { RunDetail } from '../findings/views.ts';
import { runLink } from '../page-links.ts';
import { printable, printableJson } from '../printable.ts';
import type { Settings } from '../settings/table.ts';
import { explainSaved } from './explain-saved.ts';
import { ExporterClient } from './exporter-client.ts';
import { isPath } from './paths.ts';
import { filtersText, type RunFilters, runFiltersOf } from './run-filters.ts';
import { explanation } from './terminal/explanation.ts';
import { terminalWidth } from './terminal/text.ts';

interface ExplainFlags extends RunFilters {
  output: 'text' | 'json';
  full?: boolean;
  history?: string[];
}

async function exportersRun(id: string, filters: RunFilters, settings: Settings): Promise<RunDetail> {
  const client = new ExporterClient(settings);
  // A caller may choose any text as a jid, but such a word is more often a file's name with a slip in it.
  const doubt = id === LAST || isTraceId(id) || /^\d{20}/.test(id) ? '' : `there is no file ${id}, and `;
  const run = await client.run(id, filters).catch((error: unknown) => {
    throw error instanceof Failure ? new Failure(doubt + error.message, error.fix, error.exitCode) : error;
  });
  if (run) return run;
  if (id === LAST) throw new Failure(`the exporter at ${client.address} knows no run${filtersText(filters)}`);
  throw new Failure(
    `${doubt}the exporter at ${client.address} knows no run ${id}`,
    `For one that it did not see, or no longer keeps, try the job cache: saltscope explain /var/cache/salt/master/jobs --jid ${id}`,
  );
}

/** `saltscope explain`. */
export async function explain(settings: Settings, flags: ExplainFlags, subject: string, id?: string): Promise<void> {
  const isSaved = id !== undefined || isPath(subject);
  if (!isSaved && flags.history) {
    throw new Failure(
      '--history goes with a saved run',
      'The exporter compares a run with its own history.',
      BAD_USAGE,
    );
  }
  const ids = isSaved ? settings.jid.concat(id ?? []) : [subject];
  const filters = runFiltersOf(flags, ids);
  const runs = isSaved
    ? await explainSaved(subject, { ids, filters, history: flags.history ?? [] }, settings)
    : [await exportersRun(subject, filters, settings)];
  const externalUrl = isSaved ? null : await new ExporterClient(settings).externalUrl();
  if (flags.output === 'json') {
    const flat = runs.map(({ findings, steps, ...summary }) => ({
      ...summary,
      ...findings,
      steps,
      url: runLink(externalUrl, summary.jid),
    }));
    process.stdout.write(printableJson({ runs: flat }));
    return;
  }
  const [only] = ids.length === 1 ? ids : [];
  if (only !== undefined && only !== LAST && !isTraceId(only) && only !== runs[0]!.jid) {
    process.stderr.write(`${printable(`Job ${only} is part of run ${runs[0]!.jid}.`)}\n`);
  }
  const layout = { width: terminalWidth(), full: flags.full === true };
  process.stdout.write(
    runs.map((run) => explanation(run, Date.now(), layout, runLink(externalUrl, run.jid))).join('\n'),
  );
}
