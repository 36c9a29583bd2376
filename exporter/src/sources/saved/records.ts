import { parseSaltJson } from '../salt-json.ts';

/** The lines of a file that something stands on, counted from 1. */
export interface LineRange {
  first: number;
  last: number;
}

/** One thing that a text file holds. */
export type TextRecord = LineRange &
  (
    | { kind: 'tagged'; tag: string; value: unknown }
    | { kind: 'streamed' | 'document'; value: unknown }
    | { kind: 'yaml'; text: string }
    | { kind: 'skipped'; why: string }
  );

type Opening = { kind: 'tagged'; tag: string } | { kind: 'streamed' | 'document' };
type Gathering = LineRange & { lines: string[]; size: number };

/** Colours and cursor movements, window titles, and the byte order mark of each file that was joined to this one. */
// eslint-disable-next-line no-control-regex
const DECORATION = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-~]|[=>])|^\ufeff/g;
const STREAM_FIELD = /^(?:retry: ?\d+$|tag: |:$|: )/;
const TAGGED = /^([^"{].{0,4095}?)(?<=\S)\s+(?=\{\s*(?:["}]|$))/;
const DOCUMENT = /^(?:\{\s*(?:["}]|$)|\[\s*(?:\{|$))/;
const JSON_PART =
  /^(?:["{]|[}\]]\s*(?:[,}\]]|$)|\[\s*(?:[\]["{]|$)|(?:-?\d[\d.eE+-]*|true|false|null|NaN|-?Infinity),?$)/;
const YAML_KEY = /^(?:data:|outputter: \w+|retcode: \d+)$/;
const NOT_SALT = "not Salt's output";
const BROKEN = 'cut off, or not valid JSON';

function openingOf(line: string): [Opening, json: string] | undefined {
  if (DOCUMENT.test(line)) return [{ kind: 'document' }, line];
  const [before, tag] = TAGGED.exec(line) ?? (/^data:(?=\{)/.exec(line) && ['data:', 'data:']) ?? [];
  if (!before || !tag) return undefined;
  return [tag === 'data:' ? { kind: 'streamed' } : { kind: 'tagged', tag }, line.slice(before.length)];
}

/** How many brackets a line of JSON leaves open, or NaN if it ends inside a string. */
function depthOf(line: string): number {
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < line.length; at++) {
    const char = line[at];
    if (char === '"') quoted = !quoted;
    else if (quoted) at += char === '\\' ? 1 : 0;
    else if (char === '{' || char === '[') depth++;
    else if (char === '}' || char === ']') depth--;
  }
  return quoted ? NaN : depth;
}

/**
 * Finds the records in lines of text, whatever else stands between them. Each line is judged on its own, so a prompt,
 * a warning or a record that was cut off costs nothing but itself.
 */
export class RecordScanner {
  readonly #maxSize: number;
  readonly #found: (record: TextRecord) => void;
  #number = 0;
  #json: (Gathering & { opening: Opening; depth: number; expectsValue: boolean }) | undefined;
  #yaml: (Gathering & { indent: number }) | undefined;

  constructor(maxSize: number, found: (record: TextRecord) => void) {
    this.#maxSize = maxSize;
    this.#found = found;
  }

  /** Reads the next line; undefined stands for one that was over the limit. */
  line(raw: string | undefined): void {
    this.#number++;
    if (raw === undefined) {
      this.end();
      return this.#skip(this.#tooLarge());
    }
    const text = raw.replace(DECORATION, '');
    const line = text.trim();
    if (this.#yaml && this.#continuesYaml(this.#yaml, text, line)) return;
    if (line === '') return;
    const opened = openingOf(line);
    if (this.#json) {
      const isInner = opened?.[0].kind === 'document' && this.#json.expectsValue && !line.startsWith('{"');
      if (!opened || isInner) return JSON_PART.test(line) ? this.#continueJson(line) : this.#skip(NOT_SALT);
    }
    this.end();
    if (STREAM_FIELD.test(line)) return;
    if (opened) return this.#openJson(...opened);
    if (YAML_KEY.test(line)) this.#yaml = { ...this.#gathering(line), indent: text.search(/\S/) };
    else this.#skip(NOT_SALT);
  }

  /** Closes the record that is open. */
  end(): void {
    if (this.#json) this.#skip(BROKEN, this.#json);
    if (this.#yaml) {
      const { first, last, lines, size } = this.#yaml;
      if (size > this.#maxSize) this.#skip(this.#tooLarge(), this.#yaml);
      else this.#found({ kind: 'yaml', text: lines.join('\n'), first, last });
    }
    this.#json = this.#yaml = undefined;
  }

  #continuesYaml(yaml: Gathering & { indent: number }, text: string, line: string): boolean {
    if (line !== '' && text.search(/\S/) <= yaml.indent) {
      if (!YAML_KEY.test(line) || line === yaml.lines[0]) return false;
    }
    this.#gather(yaml, text.slice(yaml.indent));
    return true;
  }

  #openJson(opening: Opening, json: string): void {
    const value = /[}\]]$/.test(json) ? parseSaltJson(json) : undefined;
    if (value !== undefined) return this.#found({ ...opening, value, first: this.#number, last: this.#number });
    const depth = /[{[,]$/.test(json) ? depthOf(json) : NaN;
    if (depth > 0) this.#json = { ...this.#gathering(json), opening, depth, expectsValue: !json.endsWith('{') };
    else this.#skip(BROKEN);
  }

  #continueJson(line: string): void {
    const json = this.#json!;
    this.#gather(json, line);
    json.depth += depthOf(line);
    json.expectsValue = /[[,:]$/.test(line);
    if (json.depth > 0) return;
    this.#json = undefined;
    if (json.size > this.#maxSize) return this.#skip(this.#tooLarge(), json);
    const value = parseSaltJson(json.lines.join(''));
    if (value === undefined) this.#skip(BROKEN, json);
    else this.#found({ ...json.opening, value, first: json.first, last: json.last });
  }

  #gathering(line: string): Gathering {
    return { first: this.#number, last: this.#number, lines: [line], size: line.length };
  }

  #gather(record: Gathering, line: string): void {
    record.last = this.#number;
    record.size += line.length + 1;
    if (record.size <= this.#maxSize) record.lines.push(line);
  }

  #tooLarge(): string {
    return `over the limit of ${this.#maxSize} bytes (--max-event-size)`;
  }

  #skip(why: string, { first, last }: LineRange = { first: this.#number, last: this.#number }): void {
    this.#found({ kind: 'skipped', why, first, last });
  }
}
