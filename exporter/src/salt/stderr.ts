/** What a failed command wrote to stderr. It may hold a secret that no pattern knows, so the settings have to opt it in. */
import type { Scrubber } from './scrub.ts';
import { textOf } from './values.ts';

/** The part of the policy that decides what is kept of an error. */
export interface ErrorPolicy {
  readonly scrubber: Scrubber;
  readonly keepsStderr: boolean;
}

const MAX_LINES = 10;
const MAX_LENGTH = 2000;
/** More is scrubbed than is kept, so that a secret which starts above the last lines is still found. */
const SCRUBBED_LENGTH = 16_000;
// eslint-disable-next-line no-control-regex -- A terminal's colour codes start with a control character.
const COLOUR = /\u001b\[[\d;]*[mK]/g;

/** The fields of a verdict for this stderr: its last lines, or a mark that it was left out. */
export function stderrFields(value: unknown, policy: ErrorPolicy): { stderr?: string; stderrOmitted?: true } {
  const text = textOf(value)?.trimEnd();
  if (!text) return {};
  if (!policy.keepsStderr) return { stderrOmitted: true };
  const clean = policy.scrubber.scrub(text.slice(-SCRUBBED_LENGTH).replace(COLOUR, ''), Infinity);
  const lines = clean.split(/[\r\n]+/).filter((line) => line.trim() !== '');
  const tail = lines.slice(-MAX_LINES).join('\n');
  return { stderr: tail.length > MAX_LENGTH ? `…${tail.slice(1 - MAX_LENGTH)}` : tail };
}
