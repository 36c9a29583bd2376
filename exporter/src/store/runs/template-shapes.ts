/**
 * Takes a job on one node apart into a template and its values: see `templates.ts`. Most such runs have the shape of one
 * that came just before, so they are only compared with it, and their JSON is never written.
 */
import { knownTexts, type RunColumns, type Template, type Templated } from './templates.ts';

/** A run with more JSON than this is too unusual to share a template. */
const MAX_CHARS = 10_000;
const MAX_RECENT = 8;
/** These have one of a few words, which stays in the template. */
const FIXED_KEYS = new Set(['kind', 'status', 'result', 'outcome', 'cause', 'client', 'origin']);

/** A part of some JSON. `index` is that of a value, or of a text that the run's columns give. */
interface Shape {
  kind: 'fixed' | 'known' | 'list' | 'map' | 't' | 'm' | 'u' | 'n';
  index: number;
  fixed: unknown;
  keys: string[];
  items: Shape[];
}

const NONE: never[] = [];
const shape = (
  kind: Shape['kind'],
  index = 0,
  fixed?: unknown,
  keys: string[] = NONE,
  items: Shape[] = NONE,
): Shape => ({
  kind,
  index,
  fixed,
  keys,
  items,
});

/** The templates that were used last. */
const recent: { shape: Shape; template: Template }[] = [];

/** The values of one run. */
class Values {
  readonly all: Templated['values'] = [];
  chars = 0;
  readonly #known: string[];
  readonly #hasTimes: boolean;

  constructor(run: RunColumns, known: string[]) {
    this.#known = known;
    this.#hasTimes = Number.isInteger(run.started) && Math.abs(run.started) < 4e12;
  }

  /** Whether a value has this shape. Its values are collected on the way. */
  fits({ kind, index, fixed, keys, items }: Shape, value: unknown): boolean {
    if (kind === 'fixed') return value === fixed;
    if (kind === 'known') return value === this.#known[index];
    if (kind === 'list') {
      if (!Array.isArray(value) || value.length !== items.length) return false;
      for (let at = 0; at < items.length; at++) if (!this.fits(items[at]!, value[at])) return false;
      return true;
    }
    if (kind === 'map') {
      if (typeof value !== 'object' || value === null || Array.isArray(value)) return false;
      let at = 0;
      for (const key in value) {
        const item: unknown = value[key as keyof typeof value];
        if (item !== undefined && (key !== keys[at] || !this.fits(items[at++]!, item))) return false;
      }
      return at === keys.length;
    }
    if (index < this.all.length) return value === this.all[index];
    if (this.#kindOf(value) !== kind) return false;
    this.all.push(value as string | number);
    if (typeof value === 'string') this.chars += value.length;
    return true;
  }

  /** The shape of a value. The pieces of its template go to `text`. It gives nothing once there is too much. */
  shapeOf(value: unknown, text: string[], key = ''): Shape | undefined {
    const write = (piece: string): unknown => text.push(piece) && (this.chars += piece.length);
    if (this.chars > MAX_CHARS) return undefined;
    if (typeof value === 'object' && value !== null) {
      const isList = Array.isArray(value);
      const entries = Object.entries(isList ? Array.from<unknown>(value) : (value as Record<string, unknown>)).filter(
        ([, item]) => isList || item !== undefined,
      );
      const items: Shape[] = [];
      write(isList ? '[' : '{');
      for (const [name, item] of entries) {
        write((items.length > 0 ? ',' : '') + (isList ? '' : `${JSON.stringify(name)}:`));
        const inner = this.shapeOf(item, text, name);
        if (!inner) return undefined;
        items.push(inner);
      }
      write(isList ? ']' : '}');
      return shape(
        isList ? 'list' : 'map',
        0,
        undefined,
        entries.map(([name]) => name),
        items,
      );
    }
    const kind = FIXED_KEYS.has(key) ? 'fixed' : this.#kindOf(value);
    if (kind === 'fixed') return (write(JSON.stringify(value ?? null)), shape(kind, 0, value));
    if (kind === 'known') {
      const index = this.#known.indexOf(value as string);
      return (write(`"${String.fromCharCode(1 + index)}"`), shape(kind, index));
    }
    let index = this.all.indexOf(value as string | number);
    if (index < 0) index = this.all.push(value as string | number) - 1;
    if (typeof value === 'string') this.chars += value.length;
    write(kind === 't' ? `"\x06t${index}\x07"` : `\x06${kind}${index}\x07`);
    return shape(kind, index);
  }

  /** The kinds of the values so far, a letter for each. */
  kinds(): string {
    return this.all.map((value) => this.#kindOf(value)).join('');
  }

  /** 0, 1 and the numbers that need a sign or an exponent stay in the template. */
  #kindOf(value: unknown): Shape['kind'] {
    if (typeof value === 'string') return this.#known.includes(value) ? 'known' : value ? 't' : 'fixed';
    if (typeof value !== 'number' || !(value >= 1e-6 && value < 1e21) || value === 1) return 'fixed';
    if (!this.#hasTimes || !Number.isInteger(value)) return 'n';
    return value >= 1e12 && value < 5e12 ? 'm' : value >= 1e15 && value < 5e15 ? 'u' : 'n';
  }
}

/** Takes apart what would be a run's JSON, unless there is too much of it. */
export function toTemplate(json: unknown, run: RunColumns): Templated | undefined {
  const known = knownTexts(run);
  for (let at = 0; at < recent.length; at++) {
    const last = recent[at]!;
    const values = new Values(run, known);
    if (!values.fits(last.shape, json)) continue;
    if (at > 0) recent.unshift(...recent.splice(at, 1));
    return values.chars + last.template.text.length > MAX_CHARS
      ? undefined
      : { template: last.template, values: values.all };
  }
  const values = new Values(run, known);
  const text: string[] = [];
  const made = values.shapeOf(json, text);
  if (!made || values.chars > MAX_CHARS) return undefined;
  const template = { text: text.join(''), kinds: values.kinds() };
  if (recent.unshift({ shape: made, template }) > MAX_RECENT) recent.pop();
  return { template, values: values.all };
}
