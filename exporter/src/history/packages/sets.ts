/**
 * Sets of package versions. A set is text with a character for each step from one id to the next, so a package takes a
 * byte or two even on a node that is like no other, and plain SQL can read it.
 */
import { createHash } from 'node:crypto';
import { globMatcher } from '../../contract/matching.ts';
import type { Micros } from '../../salt/clock.ts';
import type { PackageChange, PackageManager } from '../../salt/facts.ts';
import type { Sql } from '../sql.ts';
import { useUntil } from '../tables/catalog.ts';
import { LONG_STEP, REPORT, STEP_OFFSET } from './schema.ts';

/** Package managers leave these out or not, by version and by argument. A 32-bit package is another package. */
const OWN_ARCHITECTURE = /[.:](?:x86_64|amd64|aarch64|arm64|ppc64le|ppc64el|s390x|riscv64|noarch)$|:all$/;
const OTHER_ARCHITECTURE = /[.:](?:i[3-6]86|armhf|armel|armv[67]h?l|ppc|s390)$/;
const DIGEST_BYTES = 12;
const SETS_AT_ONCE = 2000;
/** No set has these bytes. */
const [SPACE, END] = [0x20, 0x21];
const MAX_REMEMBERED = 200_000;
const IN_IDS = 'id IN (SELECT value FROM json_each(?))';

/** A package as the tables have it. */
export type PackageRow = [name: string, manager: PackageManager, old: string | null, now: string];

export const baseName = (name: string): string => name.replace(OWN_ARCHITECTURE, '');

/** Whether a package matches one of these globs, in any letter case, and with or without its architecture. */
export function packageMatcher(globs: readonly string[] = []): (name: string) => boolean {
  const plain = (name: string): string => name.toLowerCase().replaceAll('_', '-');
  const matches = globMatcher(globs.map((glob) => plain(/[*?]/.test(glob) ? glob : baseName(glob))));
  return (name) => [name, baseName(name), name.replace(OTHER_ARCHITECTURE, '')].some((each) => matches(plain(each)));
}

export function encodeSet(ids: readonly number[]): string {
  const codes: number[] = [];
  let last = 0;
  for (const id of ids.length > 1 ? Uint32Array.from(ids).sort() : ids) {
    for (; id - last >= LONG_STEP; last += LONG_STEP - 1) codes.push(LONG_STEP + STEP_OFFSET);
    if (id > last) codes.push(id - last + STEP_OFFSET);
    last = id;
  }
  // No set has more ids than the packages of one return, and a call takes several times as many arguments.
  return String.fromCharCode(...codes);
}

/** The ids in the UTF-8 of a set. With `wanted`, only those that have a 1 there. */
export function decodeSet(steps: Uint8Array, wanted?: Uint8Array): number[] {
  const ids: number[] = [];
  const end = wanted ? wanted.length : 2 ** 30 - 1;
  for (let at = 0, id = 0; at < steps.length;) {
    let code = steps[at++]!;
    if (code >= 0xe0) code = ((code & 0xf) << 12) | ((steps[at++]! & 0x3f) << 6) | (steps[at++]! & 0x3f);
    else if (code >= 0x80) code = ((code & 0x1f) << 6) | (steps[at++]! & 0x3f);
    id += code - STEP_OFFSET;
    if (code === LONG_STEP + STEP_OFFSET) id--;
    else if (id >= end) break;
    else if (wanted === undefined || wanted[id] === 1) ids.push(id);
  }
  return ids;
}

/** For `decodeSet`. */
export function maskOf(ids: readonly number[]): Uint8Array {
  const mask = new Uint8Array(ids.reduce((most, id) => Math.max(most, id + 1), 0));
  for (const id of ids) mask[id] = 1;
  return mask;
}

/** Each of these sets with its ids, as `decodeSet` gives them. */
export function* readSets(sql: Sql, all: readonly number[], wanted?: Uint8Array): Generator<[number, number[]]> {
  for (const set of all) if (set < 0) yield [set, wanted === undefined || wanted[-set] === 1 ? [-set] : []];
  const sets = all.filter((set) => set >= 0);
  for (let start = 0; start < sets.length; start += SETS_AT_ONCE) {
    const bytes = sql.value<Buffer>(
      `SELECT CAST(group_concat(id || ' ' || steps || '!', '') AS BLOB) FROM history_package_sets WHERE ${IN_IDS}`,
      [JSON.stringify(sets.slice(start, start + SETS_AT_ONCE))],
    );
    for (let at = 0; bytes && at < bytes.length;) {
      const [space, end] = [bytes.indexOf(SPACE, at), bytes.indexOf(END, at)];
      yield [Number(bytes.toString('latin1', at, space)), decodeSet(bytes.subarray(space + 1, end), wanted)];
      at = end + 1;
    }
  }
}

export const readVersions = (sql: Sql, ids: readonly number[]): [id: number, ...PackageRow][] =>
  sql.collect('json_array(id, name, manager, old, new)', `history_package_versions WHERE ${IN_IDS}`, [
    JSON.stringify(ids),
  ]);

/** Gives a function that reads the packages in a set, by name. Use it for one question. */
export function packageReader(sql: Sql): (set: number | null) => PackageChange[] {
  const versions = new Map<number, PackageChange>();
  const sets = new Map<number | null, PackageChange[]>([[null, []]]);
  const read = (set: number): PackageChange[] => {
    const ids = [...readSets(sql, [set])][0]?.[1] ?? [];
    const unread = ids.filter((id) => !versions.has(id));
    for (const [id, name, manager, old, now] of unread.length > 0 ? readVersions(sql, unread) : [])
      versions.set(id, { name, old, new: now, ...(manager !== 'pkg' && { manager }) });
    return ids.map((id) => versions.get(id)!).sort((a, b) => (a.name < b.name ? -1 : 1));
  };
  return (set) => sets.get(set) ?? sets.set(set, read(set!)).get(set)!;
}

/** The sets of changes, real or dry, that have a package which matches one of these globs. */
export function selectChangeSets(sql: Sql, globs: readonly string[]): number[] {
  const names = sql.collect<string>('DISTINCT name', 'history_package_versions').filter(packageMatcher(globs));
  const ids = sql.collect<number>('id', 'history_package_versions WHERE name IN (SELECT value FROM json_each(?))', [
    JSON.stringify(names),
  ]);
  if (ids.length === 0) return [];
  const sets = sql.collect<number>('DISTINCT members', `history_packages WHERE kind <= ${REPORT.changed}`);
  const found: number[] = [];
  for (const [set, members] of readSets(sql, sets, maskOf(ids))) if (members.length > 0) found.push(set);
  return found;
}

function saveVersion(sql: Sql, row: PackageRow, until: Micros): number {
  const known = sql.get<{ id: number; until: Micros }>(
    'SELECT id, used_until AS until FROM history_package_versions WHERE name = ? AND manager = ? AND old IS ? AND new = ?',
    row,
  );
  if (!known)
    return sql.run('INSERT INTO history_package_versions VALUES (NULL, ?, ?, ?, ?, ?, ?)', [
      ...row,
      baseName(row[0]),
      until,
    ]);
  if (known.until < until)
    sql.run('UPDATE history_package_versions SET used_until = ? WHERE id = ?', [until, known.id]);
  return known.id;
}

/** The ids of packages' rows, which are added if they are new, and kept for as long as a state run of this time. */
export function versionIds(sql: Sql, rows: readonly PackageRow[], time: Micros): number[] {
  const until = useUntil(time);
  const ids = sql.remember(`package versions ${until}`, () => new Map<string, number>());
  if (ids.size > MAX_REMEMBERED) ids.clear();
  return rows.map((row) => {
    // Its texts have no NUL.
    const key = `${row[0]}\0${row[1]}\0${row[2] ?? '\0'}\0${row[3]}`;
    return ids.get(key) ?? ids.set(key, saveVersion(sql, row, until)).get(key)!;
  });
}

/** The id of a set, which is added if it is new. It lasts until its last row of `history_packages` is deleted. */
export function setId(sql: Sql, ids: readonly number[]): number {
  if (ids.length === 1) return -ids[0]!;
  const steps = encodeSet(ids);
  // Most sets have a few packages, and are shorter than a hash.
  const bytes = Buffer.from(steps);
  const isShort = bytes.length > 0 && bytes.length < DIGEST_BYTES;
  const digest = isShort ? bytes : createHash('sha256').update(bytes).digest().subarray(0, DIGEST_BYTES);
  return (
    sql.value('SELECT id FROM history_package_sets WHERE digest = ?', [digest]) ??
    sql.run('INSERT INTO history_package_sets VALUES (NULL, ?, ?)', [digest, steps])
  );
}
