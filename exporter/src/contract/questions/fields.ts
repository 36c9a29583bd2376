/** The kinds of fields in a row, and the fields and columns that questions share. */
import type { ChangeRow } from '../history.ts';
import type { Suspect } from '../problems.ts';
import { formatSeconds, formatTime } from '../wording/durations.ts';
import { packageText } from '../wording/changes.ts';
import { changeName } from '../wording/problems.ts';

/** `pairs` is an object, and `counts` one whose zeros are left out. A jid is `text`: a number would round it. */
export type FieldKind =
  'time' | 'text' | 'count' | 'seconds' | 'boolean' | 'list' | 'packages' | 'suspects' | 'pairs' | 'counts';

/** A field as one value for a cell: lists and objects become text. */
export function flatValue(kind: FieldKind, value: unknown, { arrow = '→', betweenPairs = ', ' } = {}): unknown {
  if (value === null || value === undefined) return null;
  if (kind === 'list') return (value as string[]).join(', ');
  if (kind === 'packages') return (value as ChangeRow['packages']).map((each) => packageText(each, arrow)).join(', ');
  if (kind === 'suspects') return (value as Suspect[]).map(changeName).join(', ');
  if (kind !== 'pairs' && kind !== 'counts') return value;
  const pairs = Object.entries(value).filter(([, each]) => kind === 'pairs' || each !== 0);
  return pairs.map((pair) => pair.join('=')).join(betweenPairs);
}

/** A row's value for one of a question's `fields`. */
export const fieldOf = (row: object, name: string): unknown =>
  name.split('.').reduce((value: unknown, key) => (value as Record<string, unknown> | null)?.[key], row);

/** The four fields that name a state. */
export const STATE_FIELDS = { sls: 'text', state: 'text', function: 'text', name: 'text' } as const;
export const STATE_FIELD_NAMES = ['sls', 'state', 'function', 'name'] as const;
/** The fields that end the data frame of a row from a state run. */
export const RUN_FIELD_NAMES = ['reason', 'user', 'master', 'run', 'jid', 'traceId'] as const;

/** Without the year, which is in the jid. */
export const timeCell = (millis: number): string => formatTime(millis).slice(5, 19);
export const secondsCell = (seconds: number | null): string => (seconds === null ? '' : formatSeconds(seconds));
