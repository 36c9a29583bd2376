/**
 * Stores a job on one node, such as a scheduled highstate, in a few dozen bytes. The JSON of such runs differs only in some
 * values. So the rest is stored once, as a template, and so is each text. A run keeps its numbers, and the ids of its texts.
 *
 * It only replaces characters, so any JSON comes back as it was. JSON has no control characters, which mark the places:
 * \x01 to \x05 for what the run's columns give, and the position of a value between \x06 and \x07 for all else.
 */
/* eslint-disable no-control-regex */
import { createHash } from 'node:crypto';
import { type Sql, storable } from '../../history/sql.ts';
import { usualJobSpan, usualNodeSpan } from './hashed-ids.ts';

/** What a run's columns say of it. */
export interface RunColumns {
  jid: string;
  traceId: string;
  node: string;
  started: number;
}

/** A number other than 0 and 1, or a text other than one of a few fixed words. */
const VALUE = /":(?:(\d[\d.]+|[2-9])|(?<!"(?:kind|status|result|outcome|cause|client|origin)":)"([^"\x01-\x05]+))/g;
const PLACE = /\x06([tmun])(\d+)\x07/g;
const PLACE_OR_MARK = /\x06([tmun])(\d+)\x07|"([\x01-\x05])"/;
const MAX_RECENT = 8;
/** The values are decimal text, packed as hex digits. These stand for a comma, a point and a minus. */
const [SEPARATOR, POINT, MINUS] = ['a', 'b', 'c'];
const HOUR_MILLIS = 3_600_000;

/** As it is read back from a column. */
const asStored = (text: string): string => Buffer.from(storable(text)).toString();

const knownTexts = ({ jid, traceId, node }: RunColumns): string[] =>
  [jid, traceId, node, usualJobSpan(jid), usualNodeSpan(jid, node)].map((text) => JSON.stringify(text));

const markOf = (index: number): string => `"${String.fromCharCode(1 + index)}"`;

/** What a time in milliseconds (m) or microseconds (u) is counted from. */
const originOf = (kind: string, { started }: RunColumns): number => (kind === 'm' ? started : started * 1000);

/** The id of a text, which is kept for as long as a run that closed at this time. */
export function textId(sql: Sql, text: string, closed: number): number {
  const until = Math.ceil(closed / HOUR_MILLIS) * HOUR_MILLIS;
  return sql.rememberIn('run texts', until, text, () => {
    const digest = createHash('sha1').update(text).digest().readInt32BE();
    const known = sql.value<number>('SELECT id FROM run_texts WHERE digest = ? AND text = ?', [digest, text]);
    if (known === undefined) return sql.run('INSERT INTO run_texts VALUES (NULL, ?, ?, ?)', [digest, until, text]);
    sql.run('UPDATE run_texts SET used_until = ?1 WHERE id = ?2 AND used_until < ?1', [until, known]);
    return known;
  });
}

/** Deletes the texts that no run has any more. */
export function deleteUnusedTexts(sql: Sql): void {
  const oldest = sql.value<number>('SELECT closed FROM run_records WHERE template IS NOT NULL ORDER BY closed LIMIT 1');
  sql.forget();
  sql.run('DELETE FROM run_texts WHERE used_until < ?', [oldest ?? Number.MAX_SAFE_INTEGER]);
}

/** A template, cut at its places. Each place has the text that leads up to it, and a kind unless a column fills it. */
interface Template {
  text: string;
  places: { before: string; kind: string | undefined; index: number }[];
  end: string;
}

/** A template with the kind and the text of each of its values. */
type Filled = [template: Template, values: [kind: string, text: string][]];

/** The templates that were used last. Trying them costs a tenth of making one. */
const recent: Template[] = [];

function kindOfNumber(digits: string, { started }: RunColumns): string {
  const isTime = digits.length >= 13 && /^[1-4](?:\d{12}|\d{15})$/.test(digits) && Math.abs(started) < 4e12;
  return isTime ? (digits.length === 13 ? 'm' : 'u') : 'n';
}

function makeTemplate(json: string, run: RunColumns, known: readonly string[]): Filled {
  const values: Filled[1] = [];
  const seen = new Map<string, string>();
  const add = (kind: string, value: string): string => `\x06${kind}${values.push([kind, value]) - 1}\x07`;
  const text = known
    .reduce((marked, each, index) => marked.replaceAll(each, markOf(index)), json)
    .replace(VALUE, (found, digits: string | undefined, words: string) => {
      if (!seen.has(found))
        seen.set(found, digits ? `":${add(kindOfNumber(digits, run), digits)}` : `":"${add('t', words)}`);
      return seen.get(found)!;
    });
  const parts = text.split(PLACE_OR_MARK);
  const places: Template['places'] = [];
  for (let at = 0; at < parts.length - 1; at += 4) {
    const [before, kind, position, mark] = parts.slice(at, at + 4);
    places.push({ before: before!, kind, index: kind ? Number(position) : mark!.charCodeAt(0) - 1 });
  }
  return [{ text, places, end: parts.at(-1)! }, values];
}

function endOfNumber(json: string, start: number): number {
  let end = start;
  for (let code = json.charCodeAt(end); code === 0x2e || (code >= 0x30 && code <= 0x39); code = json.charCodeAt(end))
    end++;
  return end;
}

const isQuoted = (quoted: string, text: string): boolean =>
  quoted.length === text.length + 2 && quoted.startsWith(text, 1);

/** Gives nothing unless the JSON is this template with some values. */
function fill(template: Template, json: string, run: RunColumns, known: readonly string[]): Filled | undefined {
  const values: Filled[1] = [];
  let at = 0;
  for (let place = 0; place < template.places.length; place++) {
    const { before, kind, index } = template.places[place]!;
    const given = kind ? values[index]?.[1] : known[index];
    if (json.slice(at, (at += before.length)) !== before) return undefined;
    if (given !== undefined) {
      if (json.startsWith(given, at)) at += given.length;
      else return undefined;
      continue;
    }
    const text = json.slice(at, (at = kind === 't' ? json.indexOf('"', at) : endOfNumber(json, at)));
    if (!text || (kind === 't' ? known.some((each) => isQuoted(each, text)) : kind !== kindOfNumber(text, run)))
      return undefined;
    values[index] = [kind!, text];
  }
  return json.slice(at) === template.end ? [template, values] : undefined;
}

/** Takes a run's JSON apart. `idOf` saves a text. */
export function toTemplate(
  json: string,
  run: RunColumns,
  idOf: (text: string) => number,
): [template: number, values: Buffer] {
  const known = knownTexts({ ...run, jid: asStored(run.jid), node: asStored(run.node) });
  let filled: Filled | undefined;
  const tried = recent.findIndex((each) => (filled = fill(each, json, run, known)));
  const [template, values] = filled ?? makeTemplate(json, run, known);
  if (tried !== 0) {
    recent.splice(tried < 0 ? MAX_RECENT - 1 : tried, 1);
    recent.unshift(template);
  }
  const hex = values
    .map(([kind, text]) => (kind === 't' ? idOf(text) : kind === 'n' ? text : Number(text) - originOf(kind, run)))
    .join(SEPARATOR)
    .replaceAll('.', POINT)
    .replaceAll('-', MINUS);
  return [idOf(template.text), Buffer.from(hex.length % 2 ? hex + SEPARATOR : hex || SEPARATOR.repeat(2), 'hex')];
}

/** The JSON that `toTemplate` was given. */
export function fromTemplate(
  template: number,
  packed: Buffer,
  run: RunColumns,
  textOf: (id: number) => string,
): string {
  const values = packed.toString('hex').replaceAll(POINT, '.').replaceAll(MINUS, '-').split(SEPARATOR);
  const filled = textOf(template).replace(PLACE, (_place, kind: string, position: string) => {
    const value = values[Number(position)]!;
    if (kind === 't') return textOf(Number(value));
    return kind === 'n' ? value : String(Number(value) + originOf(kind, run));
  });
  const known = knownTexts(run);
  return filled.replace(/"([\x01-\x05])"/g, (_place, mark: string) => known[mark.charCodeAt(0) - 1]!);
}
