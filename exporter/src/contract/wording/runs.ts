/** A run and its status in plain text, for the terminal and the reports. */
import type { RunSummary, Status } from '../runs.ts';
import { formatTime } from './durations.ts';
import { countText } from './findings.ts';
import { isStalled, statusWord } from './outcomes.ts';

/** Each status has a mark of its own, so that it can be told without colour. */
export const STATUS_TEXT: Record<Status, { mark: string; word: string }> = {
  waiting: { mark: '·', word: 'waiting' },
  running: { mark: '▸', word: 'running' },
  success: { mark: '✓', word: 'success' },
  failure: { mark: '✗', word: 'failure' },
  skip: { mark: '–', word: 'skipped' },
  no_return: { mark: '?', word: 'no return' },
  incomplete: { mark: '!', word: 'incomplete' },
};

/** Every status. What needs a person comes first. */
export const STATUSES: Status[] = ['failure', 'no_return', 'incomplete', 'running', 'waiting', 'success', 'skip'];

/** A count with its noun, such as "1 node" or "1,200 nodes". */
export const plural = (count: number, noun: string): string => `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;

/** A run's status with its mark, such as "✗ interrupted" or "✓ success (dry run)". */
export function runStatusText(run: RunSummary): string {
  const { mark, word } = STATUS_TEXT[run.status];
  return `${mark} ${statusWord(run) ?? word}${run.dry ? ' (dry run)' : ''}${isStalled(run) ? ' (stalled)' : ''}`;
}

/** Such as "2 failure, 10 success". */
export const countsText = (counts: Partial<Record<Status, number>>): string =>
  STATUSES.flatMap((status) => (counts[status] ? `${countText(counts[status])} ${STATUS_TEXT[status].word}` : [])).join(
    ', ',
  );

/** Metadata as `key=value`, the form that the metadata filter takes. */
export const metadataTexts = ({ metadata }: Pick<RunSummary, 'metadata'>): string[] =>
  Object.entries(metadata).map(([key, value]) => `${key}=${value}`);

/** When a run began, marked if the saved output gave no date. */
export const startText = (millis: number, invented: readonly string[]): string =>
  formatTime(millis) + (invented.includes('time') ? ' (invented: the input has no date)' : '');

let collator: Intl.Collator | undefined;
/** Puts `web2` before `web10`. A collator is slow to make, and most commands need none. */
export const byName = (a: string, b: string): number =>
  (collator ??= new Intl.Collator('en', { numeric: true })).compare(a, b);
