import { pageLink } from '../contract/page-links.ts';
import { badUsage, Failure } from '../failure.ts';
import { printableJson } from '../printable.ts';
import type { Settings } from '../settings/table.ts';
import { listCommand } from './history/command.ts';
import { csvText } from '../reports/csv.ts';
import { type HistoryFlags, filtersOfFlags } from './history/flags.ts';
import { openAnswerer } from './open-answerer.ts';
import { isPath, nameOfPath } from './paths.ts';
import { problemStory } from './terminal/problem.ts';
import { terminalWidth } from './terminal/text.ts';

/** `saltscope problems [ID] [PATH...]`, in any order. */
export async function problemsCommand(settings: Settings, flags: HistoryFlags, given: string[]): Promise<void> {
  const [paths, [id, extra]] = [given.filter(isPath), given.filter((each) => !isPath(each))];
  if (id === undefined) return listCommand('problems')(settings, flags, paths);
  if (!/^[\da-v]{10}$/.test(id))
    throw badUsage(`${id} is neither a file nor a problem's id, which has 10 letters and digits`);
  if (extra !== undefined || Object.keys(filtersOfFlags(flags)).some((name) => name !== 'limit'))
    throw badUsage('with an ID, problems takes no filter and no second ID');
  const answerer = await openAnswerer(paths, settings);
  const problem = await answerer.problem(id);
  if (!problem) {
    const where = paths.map(nameOfPath).join(' and ') || 'what the exporter keeps';
    throw new Failure(`there is no problem ${id} in ${where}`, 'Leave out the ID to list the problems.');
  }
  if (flags.output === 'json') return void process.stdout.write(printableJson(problem));
  if (flags.output === 'csv') return void process.stdout.write(csvText('problems', [problem]));
  const url = await answerer.externalUrl();
  const link = url === null ? null : pageLink(url, { page: 'problem', id: problem.id });
  process.stdout.write(problemStory(problem, { width: terminalWidth(), full: false }, link));
}
