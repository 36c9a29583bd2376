/** Explains an empty list. Otherwise a mistyped node or jid would read as "nothing is wrong there". */
import { globMatcher, soleName } from '../contract/matching.ts';
import type { ValidFilters } from '../contract/questions/parameters.ts';
import type { Note } from '../contract/types.ts';
import { LAST } from './run-ids.ts';
import type { AnswerSources } from './sources.ts';

/** Only so many values of each filter are looked up. */
const MAX_VALUES = 5;

const note = (filter: 'node' | 'run', value: string): Note => ({
  code: 'unknown_name',
  text: `The filter "${filter}" is ${JSON.stringify(value)}, which matches no known ${filter}.`,
});

/** A note for each value of the filters `node` and `run` that matches nothing that is known. */
export async function unknownNames({ fleet, runFinder }: AnswerSources, filters: ValidFilters): Promise<Note[]> {
  const isKnownNode = (glob: string): boolean => {
    const name = soleName([glob]);
    if (name !== undefined) return fleet.nodes.get(name) !== undefined;
    const matches = globMatcher([glob]);
    return glob === '*' || [...fleet.nodes.all()].some(({ node }) => matches(node));
  };
  const notes = (filters.node ?? [])
    .slice(0, MAX_VALUES)
    .flatMap((glob) => (isKnownNode(glob) ? [] : note('node', glob)));
  for (const id of (filters.run ?? []).slice(0, MAX_VALUES))
    if (id !== LAST && !(await runFinder.run(id))) notes.push(note('run', id));
  return notes;
}
