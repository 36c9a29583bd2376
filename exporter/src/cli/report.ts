import type { Settings } from '../settings/table.ts';
import { type ChoiceFlags, RunChoice } from './chosen-runs.ts';
import { withExitCode } from './exit-codes.ts';
import { htmlReport } from './report/html.ts';
import { junitReport } from './report/junit.ts';
import { markdownReport } from './report/markdown.ts';
import { readReports } from './report/read.ts';

const FORMATS = { html: htmlReport, markdown: markdownReport, junit: junitReport };

interface ReportFlags extends ChoiceFlags {
  output: keyof typeof FORMATS;
}

/** `saltscope report`. */
export async function report(settings: Settings, flags: ReportFlags, subject: string, id?: string): Promise<void> {
  const choice = new RunChoice(settings, flags, subject, id);
  const { runs, reports } = await withExitCode(flags, async () => {
    const reports = await readReports(choice, settings);
    return { reports, runs: reports.map(({ run }) => run) };
  });
  choice.noteOuterRun(runs[0]!);
  process.stdout.write(FORMATS[flags.output](reports));
}
