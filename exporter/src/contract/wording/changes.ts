/** What a state changed, in the same words in the commands, the pages and the reports. */
import type { ChangeRow } from '../history.ts';

/** The keys of `changes` that say only that a command ran. */
export const COMMAND_KEYS: readonly string[] = ['pid', 'retcode', 'stdout', 'stderr'];

/** Such as "nginx 1.22 → 1.24", or "urllib3 → 2.5.0" where Salt does not say what was there before. */
export const packageText = (change: { name: string; old: string | null; new: string }, arrow = '→'): string =>
  `${change.name} ${change.old === null ? '' : `${change.old || '(none)'} `}${arrow} ${change.new || '(none)'}`;

type Change = Pick<ChangeRow, 'changed' | 'packages' | 'values'>;

const ranCommand = ({ changed }: Change): boolean => COMMAND_KEYS.every((key) => changed.includes(key));

/** Package versions, or else the keys of a state's `changes` that say something, with any values that are exported. */
export function changeDetails(change: Change): string[] {
  const { changed, packages, values } = change;
  if (packages.length > 0) return packages.map((each) => packageText(each));
  return changed.flatMap((key) => {
    if (Object.hasOwn(values, key)) return `${key}=${values[key]}`;
    return COMMAND_KEYS.includes(key) && ranCommand(change) ? [] : key;
  });
}

/** All of a change in one line. */
export const changedText = (change: Change): string =>
  [...(ranCommand(change) ? ['ran a command'] : []), ...changeDetails(change)].join(', ');
