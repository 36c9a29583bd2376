/**
 * Stores a job on one node, such as a scheduled highstate, in a few dozen bytes. The JSON of such runs differs only in some
 * values. So the rest is stored once, as a template, and so is each text. A run keeps its numbers, and the ids of its texts.
 *
 * Any JSON comes back as it was. It has no control characters, which mark the places:
 * \x01 to \x05 for what the run's columns give, and the position of a value between \x06 and \x07 for all else.
 */
/* eslint-disable no-control-regex */
import { createHash } from 'node:crypto';
import { type Sql, storable } from '../../history/sql.ts';
import { usualJobSpan, usualNodeSpan } from './hashed-ids.ts';
import { RUN_CLOSINGS } from './schema.ts';

/** What a run's columns say of it. */
export interface RunColumns {
  jid: string;
  traceId: string;
  node: string;
  started: number;
}

/** The JSON that runs share, with the kind of each of its values: a text (t), a number (n), or a time (m, u). */
export interface Template {
  text: string;
  kinds: string;
}

/** A run's JSON, taken apart. */
export interface Templated {
  template: Template;
  values: (string | number)[];
}

const PLACE = /\x06([tmun])(\d+)\x07/g;
/** The values are decimal text, packed as hex digits. These stand for a comma, a point and a minus. */
const [SEPARATOR, POINT, MINUS] = ['a', 'b', 'c'];
const HOUR_MILLIS = 3_600_000;

/** As it is read back from a column. */
const asStored = (text: string): string =>
  /[\0\ud800-\udfff]/.test(text) ? Buffer.from(storable(text)).toString() : text;

/** What the marks stand for. */
export function knownTexts(run: RunColumns): string[] {
  const jid = asStored(run.jid);
  const node = asStored(run.node);
  return [jid, run.traceId, node, usualJobSpan(jid), usualNodeSpan(jid, node)];
}

/** What a time in milliseconds (m) or microseconds (u) is counted from. */
const originOf = (kind: string, started: number): number =>
  kind === 'm' ? started : kind === 'u' ? started * 1000 : 0;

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
  const oldest = RUN_CLOSINGS.earliest(sql, 'r.template IS NOT NULL');
  sql.forget();
  sql.run('DELETE FROM run_texts WHERE used_until < ?', [oldest ?? Number.MAX_SAFE_INTEGER]);
}

/** The column for a run's values. `idOf` saves a text. */
export function packValues({ template, values }: Templated, started: number, idOf: (text: string) => number): Buffer {
  let hex = '';
  for (let at = 0; at < values.length; at++) {
    const kind = template.kinds[at]!;
    const value = values[at]!;
    const number =
      kind === 't' ? idOf(JSON.stringify(value).slice(1, -1)) : (value as number) - originOf(kind, started);
    hex +=
      (at > 0 ? SEPARATOR : '') +
      (number >>> 0 === number ? number : String(number).replace('.', POINT).replace('-', MINUS));
  }
  return Buffer.from(hex.length % 2 ? hex + SEPARATOR : hex || SEPARATOR.repeat(2), 'hex');
}

/** The JSON of what `toTemplate` was given. */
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
    return kind === 'n' ? value : String(Number(value) + originOf(kind, run.started));
  });
  const known = knownTexts(run);
  return filled.replace(/"([\x01-\x05])"/g, (_place, mark: string) => JSON.stringify(known[mark.charCodeAt(0) - 1]));
}
