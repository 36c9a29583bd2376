import { globMatcher, isGlob } from '../../../exporter/src/contract/matching.ts';
import type { NodeRow } from '../../../exporter/src/contract/types.ts';

/** What a word such as `step:migrate` looks in. */
const FIELDS = new Map<string, (row: NodeRow) => string | null | undefined>([
  ['step', (row) => row.step],
  ['reason', (row) => row.reason],
  ['state', (row) => row.lastState],
  ['event', (row) => row.event?.name],
  ['run', (row) => row.orchestration],
  ['master', (row) => row.master],
]);

/** How to search, in a sentence. */
export const SEARCH_HELP =
  'Type part of a name, or a glob such as web*. To look elsewhere, start a word with step:, reason:, state:, event:, run: or master:';

function wordMatcher(word: string): (row: NodeRow) => boolean {
  const [, prefix = '', rest = ''] = /^(\w+):(.*)/.exec(word) ?? [];
  const field = FIELDS.get(prefix);
  const wanted = field ? rest : word;
  const matches = isGlob(wanted) ? globMatcher([wanted]) : (text: string) => text.includes(wanted);
  return (row) => matches(((field ? field(row) : row.node) ?? '').toLowerCase());
}

/** A test for each word of a search. A word is part of a node's name, or a glob for all of it, in any letter case. */
export function searchTests(search: string): ((row: NodeRow) => boolean)[] {
  return search.toLowerCase().split(/\s+/).filter(Boolean).map(wordMatcher);
}
