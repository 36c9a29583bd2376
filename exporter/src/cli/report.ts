import { REPORT_WRITERS } from '../reports/formats.ts';
import { type Report, type ReportHistory, reportOf } from '../reports/run-report.ts';
import type { Settings } from '../settings/table.ts';
import { type ChoiceFlags, RunChoice } from './chosen-runs.ts';
import { withExitCode } from './exit-codes.ts';
import { openAnswerer } from './open-answerer.ts';

interface ReportFlags extends ChoiceFlags {
  output: keyof typeof REPORT_WRITERS;
}

/** One for each run that was chosen. Throws `Failure`. */
export async function readReports(choice: RunChoice, settings: Settings): Promise<Report[]> {
  const answerer = await openAnswerer(choice.paths, settings);
  const runs = await answerer.wholeRuns(choice);
  const externalUrl = await answerer.externalUrl();
  const history: ReportHistory = {
    changes: (query) => answerer.ask('changes', query),
    problem: (id) => answerer.problem(id),
  };
  const reports: Report[] = [];
  for (const whole of runs) reports.push(await reportOf(whole, history, externalUrl));
  return reports;
}

/** `saltscope report`. */
export async function report(settings: Settings, flags: ReportFlags, subject: string, id?: string): Promise<void> {
  const choice = new RunChoice(settings, flags, subject, id);
  const { runs, reports } = await withExitCode(flags, async () => {
    const reports = await readReports(choice, settings);
    return { reports, runs: reports.map(({ run }) => run) };
  });
  choice.noteOuterRun(runs[0]!);
  process.stdout.write(REPORT_WRITERS[flags.output](reports));
}
