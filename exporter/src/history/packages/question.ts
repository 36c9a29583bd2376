/** The question `packages`. It replays each node's reports for the packages of one page, so any order of arrival will do. */
import type { PackagesAnswer, PackageVersionRow } from '../../contract/packages.ts';
import { checkDeadline, type PackagesQuery } from '../../contract/queries.ts';
import { globMatcher, soleName } from '../../contract/matching.ts';
import { compareKeys, Page } from '../paging.ts';
import type { Sql } from '../sql.ts';
import { coverage } from '../write/retention.ts';
import { Counter, type Package } from './counter.ts';
import { selectReports } from './reports.ts';
import { baseName, packageMatcher } from './sets.ts';

const NARROW_BY = '"package" or "node"';

type Key = [unknown: number, name: string, manager: string, removed: number, order: string, version: string];

/** Oldest version first, with numbers compared as numbers. */
const keyOf = ({ name, manager, version }: PackageVersionRow): Key => [
  Number(version === null),
  name,
  manager ?? '',
  Number(version === ''),
  (version ?? '').replaceAll(/\d+/g, (digits) => digits.padStart(12, '0')),
  version ?? '',
];

/** The packages that match, in the order of their rows. */
function selectPackages(sql: Sql, globs: readonly string[] | undefined): Package[] {
  const matches = packageMatcher(globs);
  return sql
    .collect<Omit<Package, 'versions'> & { names: string[] }>(
      "json_object('name', base, 'manager', manager, 'names', json(names))",
      '(SELECT base, manager, json_group_array(DISTINCT name) AS names FROM history_package_versions GROUP BY 1, 2)',
    )
    .filter(({ names }) => names.some(matches))
    .map(({ name, manager }): Package => ({ name, manager, versions: [] }))
    .sort((a, b) => compareKeys([a.name, a.manager], [b.name, b.manager]));
}

function addVersions(sql: Sql, packages: readonly Package[]): void {
  const byName = new Map(packages.map((each) => [`${each.manager} ${each.name}`, each]));
  const versions = sql.collect<[string, number, string]>(
    "json_array(manager || ' ' || base, id, new)",
    'history_package_versions WHERE base IN (SELECT value FROM json_each(?))',
    [JSON.stringify(packages.map(({ name }) => name))],
  );
  for (const [key, ...version] of versions) byName.get(key)?.versions.push(version);
}

export function findPackages(sql: Sql, query: PackagesQuery, deadline: number): PackagesAnswer {
  const page = new Page<Key>('packages', [0, '', '', 0, '', ''], query);
  const only = soleName(query.package);
  const reports = selectReports(sql, query);
  let packages = selectPackages(sql, query.package);
  if (only === undefined) packages = packages.filter(({ name }) => name >= (page.after?.[1] ?? ''));
  else if (packages.length === 0) packages = [{ name: baseName(only), manager: 'pkg', versions: [] }];
  const isVersion = globMatcher(query.version);
  const found: { key: Key; row: PackageVersionRow }[] = [];
  // Nearly every package has a row, so the first round is mostly the only one.
  for (let count = only === undefined ? page.limit + 2 : Infinity; packages.length > 0; count *= 16) {
    const some = packages.splice(0, count);
    addVersions(sql, some);
    const counter = new Counter(some, only !== undefined);
    for (const each of reports.all()) {
      checkDeadline(deadline, NARROW_BY);
      counter.add(sql, each);
    }
    const rows = counter.rows().filter(({ version }) => isVersion(version));
    const { unknown } = counter;
    if (unknown.length > 0 && !reports.isFiltered && !query.version?.length)
      rows.push({
        name: some[0]!.name,
        version: null,
        nodeCount: unknown.length,
        nodes: unknown,
        since: null,
        manager: null,
      });
    for (const row of rows)
      if (!page.after || compareKeys(keyOf(row), page.after) > 0) found.push({ key: keyOf(row), row });
    if (found.length > page.limit) break;
  }
  const { rows, next } = page.sortAndTake(found);
  return { packages: rows, next, ...coverage(sql, query) };
}
