/** The parameters that questions share. Each is a query parameter, a flag, and a field of a filter bar. */
import { DEFAULT_LIMIT, MAX_LIMIT } from '../queries.ts';
import type { RunSummary, Status } from '../runs.ts';

export interface Parameter {
  /** It is text, unless it is `key=value`, a time, a number of rows, or a run's id, which is required. */
  type?: 'pair' | 'time' | 'limit' | 'run';
  /** The only values that it takes, in any letter case. */
  choices?: readonly string[];
  /** Other words for some of them, in lower case. */
  aliases?: Readonly<Record<string, string>>;
  default?: string | number;
  /** The name of its flag, if that is not its own. */
  flag?: string;
  /** What stands for its value in `--help`. */
  placeholder: string;
  /** For `--help` and tooltips: in lower case, with no full stop. */
  help: string;
  /** For the OpenAPI document, where `help` will not do. */
  description?: string;
}

/** A parameter that narrows an answer. It may be given many times, and then one of its values has to match. */
export interface FilterParameter extends Parameter {
  label: string;
  /** Shown in an empty field. */
  example?: string;
  /** A comma may be part of a value, as in the name of a run of two SLS files. */
  hasCommas?: boolean;
}

/** A filter on names, which takes globs. */
export const glob = (label: string, help: string, example: string): FilterParameter => ({
  label,
  placeholder: 'GLOB',
  help,
  example,
});

export const TIME_FORMATS =
  'a time such as 2030-01-31T09:30Z, a duration such as 12h for twelve hours ago, or milliseconds since the epoch';

const RESULTS: Status[] = ['waiting', 'running', 'success', 'failure', 'skip', 'no_return', 'incomplete'];
/** The words of the pages and the tables. */
const RESULT_WORDS: Record<string, Status> = {
  failed: 'failure',
  done: 'success',
  succeeded: 'success',
  skipped: 'skip',
  'no return': 'no_return',
  'no-return': 'no_return',
};
export const RUN_KINDS: RunSummary['kind'][] = ['orchestration', 'job'];

/** The filters on the run that a row is from. */
export const RUN_FILTERS = {
  node: glob('Node', "a minion id, or a glob such as 'web*'", 'web*'),
  orchestration: {
    ...glob('Run name', 'the SLS of a run or of one nested in it, or a glob', 'highstate'),
    description: 'The name of the run or of one nested in it: its SLS, or else its function.',
    hasCommas: true,
  },
  user: glob('User', 'who started the run, with or without sudo_, or a glob', 'root'),
  master: glob('Master', "the master's name, or a glob", 'name'),
  metadata: {
    type: 'pair',
    label: 'Metadata',
    placeholder: 'KEY=VALUE',
    help: "the run's metadata; all of these have to match",
    description: 'key=value. Unlike the values of the other filters, all of these have to match.',
    example: 'key=value',
    hasCommas: true,
  },
  run: { label: 'Run', placeholder: 'ID', help: 'a run, by any of its jids, its trace id or "last"', example: 'jid' },
  saltenv: glob(
    'Environment',
    'the saltenv that the call names, or a glob; base also finds calls that name none',
    'base',
  ),
} as const satisfies Record<string, FilterParameter>;

/** The filters of the lists of runs and of nodes. */
export const RUN_LIST_FILTERS = {
  ...RUN_FILTERS,
  result: {
    label: 'Result',
    placeholder: 'RESULT',
    choices: RESULTS,
    aliases: RESULT_WORDS,
    help: "the run's result, or with a node that node's",
    description:
      "The node's status in /nodes or with `node`, and otherwise the run's. A node is a `success` only if it is done, and `incomplete` if it is `rolled_back` or `stopped`.",
  },
  kind: {
    label: 'Kind',
    placeholder: 'KIND',
    choices: RUN_KINDS,
    help: 'orchestration, or job for a state run outside one',
  },
} as const satisfies Record<string, FilterParameter>;

/** The filters of the questions about states. */
export const STATE_FILTERS = {
  ...RUN_FILTERS,
  sls: glob('SLS', "the state's SLS, or a glob", 'nginx.*'),
  state: { ...glob('State ID', "the state's ID, or a glob", '*config*'), hasCommas: true },
  function: glob('Function', 'the state function, such as file.managed, or a glob', 'file.managed'),
  package: glob('Package', 'a package that a pkg state names or has changed, or a glob', 'openssl'),
} as const satisfies Record<string, FilterParameter>;

/** The same, for the lists whose rows have a state's name. */
export const NAMED_STATE_FILTERS = {
  ...STATE_FILTERS,
  name: {
    ...glob(
      'Name',
      'a name that the state has had, or a glob; it tells apart the states that names: makes of one ID',
      '/etc/*',
    ),
    hasCommas: true,
  },
} as const satisfies Record<string, FilterParameter>;

/** The window, which every question has. */
export const WINDOW = {
  from: {
    type: 'time',
    flag: 'since',
    placeholder: 'TIME',
    help: 'from this time, such as 2030-01-31T09:30Z, or 12h for twelve hours ago (default: all that is kept)',
    description: `Only runs that were running at or after this: ${TIME_FORMATS}.`,
  },
  to: {
    type: 'time',
    flag: 'until',
    placeholder: 'TIME',
    help: 'up to this time',
    description: `Only runs that were running at or before this: ${TIME_FORMATS}.`,
  },
} as const satisfies Record<string, Parameter>;

/** Which page to give, which every question has too. */
export const PAGING = {
  limit: { type: 'limit', default: DEFAULT_LIMIT, placeholder: 'N', help: `the most rows, up to ${MAX_LIMIT}` },
  cursor: {
    placeholder: 'CURSOR',
    help: 'go on where an earlier answer ended',
    description: 'The `next` of the previous page. Send it with the same filters.',
  },
} as const satisfies Record<string, Parameter>;

type ValueOf<P> = P extends { type: 'time' | 'limit' }
  ? number
  : P extends { choices: readonly (infer Choice)[] }
    ? Choice
    : string;

/** The values of some parameters, once they are validated. */
export type Valid<Parameters> = {
  -readonly [Name in keyof Parameters]?: Parameters[Name] extends FilterParameter
    ? ValueOf<Parameters[Name]>[]
    : ValueOf<Parameters[Name]>;
} & {
  [Name in keyof Parameters as Parameters[Name] extends { type: 'run' | 'limit' } ? Name : never]: ValueOf<
    Parameters[Name]
  >;
};

/** The filters of the lists of runs and of nodes, once they are validated. */
export type ValidFilters = Valid<typeof RUN_LIST_FILTERS & typeof WINDOW>;

/** The choice that a word stands for, in any letter case. */
export function choiceOf({ choices = [], aliases = {} }: Parameter, word: string): string | undefined {
  const lower = word.toLowerCase();
  return Object.hasOwn(aliases, lower) ? aliases[lower] : choices.find((choice) => choice.toLowerCase() === lower);
}

export const isFilter = (parameter: Parameter): parameter is FilterParameter => 'label' in parameter;
