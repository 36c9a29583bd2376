/** Removes what a terminal, a CI log, `grep` or a quoted mail has added to each line. */

/** Colours and cursor movements, window titles, and the byte order mark of each file that was joined to this one. */
// eslint-disable-next-line no-control-regex
const DECORATION = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-~]|[=>])|^\ufeff/g;
/** A colour whose escape character was dropped or spelled out, as by a browser, `cat -v` or syslog. */
const BARE_COLOUR = /(?:\^\[|#033|ESC|\u241b|\ufffd)?\[[01](?:;\d{1,2}){1,3}m/g;
const STARTS_WITH_COLOUR = new RegExp(`^ *${BARE_COLOUR.source}`);

const MAX_PREFIXED_OPENING = 400;
/** A prefix, and then a node's name, the opening of JSON, or a state's ID. */
const OPENING = /^(.*[\s:|>])(?:[^\s:|>]+:|[{[])$|^(.*) {10}ID: /;
/** What follows such a line in Salt's output. */
const SECOND_LINE = /^(?:-{10}$| {2,}\S|- |Warnings:$|\d\d:\d\d:\d\d\.\d+ \[)/;
const EVENT = /^([^{"]*[\s:|>])salt\/(?:job|run)\/\d{20}\S*\s+\{/;

/** A line without colours, no-break spaces, or spaces at its end. */
export function plainLine(raw: string): string {
  const line = raw.replace(DECORATION, '').trimEnd();
  // JSON keeps what its strings hold.
  if ('",}'.includes(line.slice(-1)) && !STARTS_WITH_COLOUR.test(line)) return withPlainIndent(line);
  return line.replace(BARE_COLOUR, '').replaceAll('\u00a0', ' ').trimEnd();
}

const withPlainIndent = (line: string): string => line.replace(/^[ \u00a0]+/, (indent) => ' '.repeat(indent.length));

/** Matches this prefix with any numbers in it, since those are times and line numbers. */
function patternOf(prefix: string): RegExp {
  const text = prefix.trimEnd();
  const source = text.replace(/[^\w\s]/g, '\\$&').replace(/\d+/g, '\\d+');
  return new RegExp(`^${source}(?:\\s{${prefix.length - text.length}}|$)`);
}

/** Learns the prefix from the first two lines of an output, and removes it from those and the lines that follow. */
export class LinePrefix {
  #pattern: RegExp | undefined;

  /** Looks for a prefix in a line that may begin an output, and in the line after it. */
  learn(line: string, next: string): void {
    const head = line.slice(0, MAX_PREFIXED_OPENING);
    const beforeEvent = EVENT.exec(head)?.[1];
    const [, beforeName, beforeId] = head === line && !beforeEvent ? (OPENING.exec(line) ?? []) : [];
    const prefix = beforeEvent ?? beforeName ?? beforeId ?? '';
    if (prefix.trim() === '') return;
    const pattern = patternOf(prefix);
    if (beforeEvent || (pattern.test(next) && SECOND_LINE.test(next.replace(pattern, '')))) this.#pattern = pattern;
  }

  strip(line: string): string {
    return this.#pattern ? line.replace(this.#pattern, '') : line;
  }
}
