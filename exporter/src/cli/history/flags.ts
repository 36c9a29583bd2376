/** The flags of history's commands, and the API's parameters that they stand for. */
import { Option } from 'commander';
import type { PageFilters } from '../../contract/page-links.ts';
import type { Parameter } from '../../contract/questions/parameters.ts';
import { parametersOf, type Question, QUESTION_NAMES } from '../../contract/questions/table.ts';
import { parameterOption } from '../filter-options.ts';

export type HistoryFlags = PageFilters & { output: 'table' | 'json' | 'csv' };

/** A run's id is an argument, and every other parameter a flag. */
const flagParameters = (question: Question): [string, Parameter][] =>
  Object.entries(parametersOf(question)).filter(([, { type }]) => type !== 'run');

/** Each parameter's flag. */
const FLAGS = new Map(QUESTION_NAMES.flatMap(flagParameters).map(([name, { flag = name }]) => [name, flag]));

/** A question's flags. */
export const historyOptions = (question: Question): Option[] => [
  new Option('-o, --output <FORMAT>', 'the output format').choices(['table', 'json', 'csv']).default('table'),
  ...flagParameters(question).map(([name, parameter]) => parameterOption(name, parameter)),
];

/** The parameters of the flags that were given. */
export const filtersOfFlags = (flags: HistoryFlags): PageFilters =>
  Object.fromEntries([...FLAGS].flatMap(([name, flag]) => (flags[flag] === undefined ? [] : [[name, flags[flag]]])));

/** A message of the API, with flags in place of the parameters that it quotes. A quoted value follows "is" or "run". */
export const inFlagWords = (message: string): string =>
  message.replace(/(?<!(?:is|run|of) )"(\w+)"/g, (quoted, name: string) =>
    FLAGS.has(name) ? `--${FLAGS.get(name)}` : quoted,
  );
