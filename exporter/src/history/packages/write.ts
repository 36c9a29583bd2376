/** Writes what state runs and plain jobs report of packages. */
import type { Steps } from '../../lockstep.ts';
import type { Micros } from '../../salt/clock.ts';
import { Insert, type Sql } from '../sql.ts';
import { REPORT } from './schema.ts';
import { type PackageRow, readSets, readVersions, setId, versionIds } from './sets.ts';

/** The key of a row of `history_packages`. */
type Key = [time: Micros, stateRun: number, position: number];

/** A row of `history_packages`, but for its set. */
export interface PackageReport {
  key: Key;
  node: number;
  state: number;
  at: Micros;
  kind: number;
}

const REPORTS = new Insert(
  'INSERT OR FAIL INTO history_packages',
  [],
  ['time', 'state_run', 'position', 'node', 'state', 'at', 'kind', 'members'],
);

function insert(sql: Sql, { key, node, state, at, kind }: PackageReport, set: number): void {
  sql.add(REPORTS, [key[0], key[1], key[2], node, state, at, kind, set]);
}

/** Keeps how a listing differs from the one before, which can then go unless it is the node's first. */
function replaceListing(
  sql: Sql,
  report: PackageReport,
  set: number,
  ids: number[],
  packages: readonly PackageRow[],
): void {
  const [last, ...earlier] = sql.collect<[at: Micros, set: number, ...Key]>(
    'json_array(at, members, time, state_run, position)',
    `(SELECT * FROM history_packages WHERE node = ?1 AND kind = ${REPORT.listed} AND state_run <> ?2
        AND at > coalesce((SELECT time FROM history_package_resets WHERE node = ?1), -1) ORDER BY at DESC LIMIT 2)`,
    [report.node, report.key[1]],
  );
  if (!last || last[0] > report.at) return;
  const [, lastSet, ...lastKey] = last;
  if (lastSet !== set) {
    const [time, stateRun] = report.key;
    const gone = new Set([...readSets(sql, [lastSet])][0]![1]);
    const added = ids.filter((id) => !gone.delete(id));
    const names = new Set(packages.map(([name]) => name));
    const removed = readVersions(sql, [...gone])
      .filter(([, name]) => !names.has(name))
      .map(([, name, manager]): PackageRow => [name, manager, null, '']);
    const differences = { ...report, key: [time, stateRun, -1] satisfies Key, kind: REPORT.differed };
    insert(sql, differences, setId(sql, [...versionIds(sql, removed, time), ...added]));
  }
  if (earlier.length > 0)
    sql.run('DELETE FROM history_packages WHERE (time, state_run, position) = (?, ?, ?)', lastKey);
}

export function* addReport(sql: Sql, report: PackageReport, packages: readonly PackageRow[]): Steps {
  yield;
  const ids = versionIds(sql, packages, report.key[0]);
  const set = setId(sql, ids);
  // Between two steps, a listing could be replaced that has the same set, and take the set with it.
  if (set < 0) yield;
  insert(sql, report, set);
  if (report.kind === REPORT.listed) replaceListing(sql, report, set, ids, packages);
}

/** Notes that a node's key was deleted, so that its versions are no longer known. */
export function resetPackages(sql: Sql, node: string, time: Micros): void {
  sql.run(
    `INSERT INTO history_package_resets SELECT id, ?2 FROM history_nodes WHERE name = ?1
     ON CONFLICT DO UPDATE SET time = max(time, ?2)`,
    [node, Math.round(time)],
  );
}

/** Deletes what only state runs before this time have used. */
export function removeUnusedPackages(sql: Sql, before: Micros): void {
  sql.run('DELETE FROM history_package_versions WHERE used_until < ?', [before]);
  sql.run('DELETE FROM history_package_resets WHERE node NOT IN (SELECT id FROM history_nodes)');
}
