/** The command of each question. */
import type { PageFilters } from '../../contract/page-links.ts';
import { describeBadQuery, questionQuery } from '../../contract/parameters.ts';
import type { ValidQuery } from '../../contract/questions/table.ts';
import type { Question } from '../../contract/types.ts';
import { badUsage } from '../../failure.ts';
import type { Settings } from '../../settings/table.ts';
import { openAnswerer } from '../open-answerer.ts';
import { isPath } from '../paths.ts';
import { type HistoryFlags, inFlagWords, filtersOfFlags } from './flags.ts';
import { printAnswer } from './print.ts';

/** Checks a query as the exporter would, so that a slip is reported before a large job cache is read. Throws `Failure`. */
export function validQuery<Q extends Question>(question: Q, query: PageFilters): ValidQuery<Q> {
  const { data, error } = questionQuery(question).safeParse(query);
  if (error) throw badUsage(inFlagWords(describeBadQuery(error)));
  return data;
}

async function ask(
  question: Question,
  query: PageFilters,
  paths: string[],
  flags: HistoryFlags,
  settings: Settings,
): Promise<void> {
  const valid = validQuery(question, query);
  const answerer = await openAnswerer(paths, settings);
  printAnswer(question, await answerer.ask(question, valid, query), { output: flags.output, valid });
}

/** The command of a question that takes only paths. */
export const listCommand =
  (question: Exclude<Question, 'compare'>) =>
  (settings: Settings, flags: HistoryFlags, paths: string[]): Promise<void> =>
    ask(question, filtersOfFlags(flags), paths, flags, settings);

/** `compare A B [PATH]`. The path may also come first, as in `explain`, and A and B may both be paths. */
export async function compareCommand(
  settings: Settings,
  flags: HistoryFlags,
  first: string,
  second: string,
  third?: string,
): Promise<void> {
  const query = filtersOfFlags(flags);
  if (third !== undefined) {
    const [a, b, path] = isPath(first) && !isPath(third) ? [second, third, first] : [first, second, third];
    return ask('compare', { ...query, a, b }, [path], flags, settings);
  }
  if (isPath(first) !== isPath(second)) {
    throw badUsage('compare takes two ids, two ids and a path, or two paths');
  }
  return ask('compare', { ...query, a: first, b: second }, isPath(first) ? [first, second] : [], flags, settings);
}
