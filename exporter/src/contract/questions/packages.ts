import type { PackagesAnswer, PackageVersionRow } from '../packages.ts';
import { unnamedText } from '../wording/findings.ts';
import { textColumn } from './columns.ts';
import type { QuestionDefinition, TableColumn } from './definition.ts';
import { timeCell } from './fields.ts';
import { glob, STATE_FILTERS } from './parameters.ts';

/** A row's version, for people. */
export const versionText = ({ version }: PackageVersionRow): string =>
  version === null ? '(unknown)' : version || '(not installed)';

export const HOW_TO_LEARN = `To learn what every node has installed, run: salt '*' pkg.list_pkgs`;

export const packages = {
  summary: 'List the versions of packages, each with the nodes last known to have it.',
  operationId: 'listPackages',
  list: 'packages',
  filters: {
    ...STATE_FILTERS,
    package: { ...STATE_FILTERS.package, help: 'a package, or a glob' },
    version: {
      ...glob('Version', "a version, or a glob such as '3.0.*'", '3.0.*'),
      flag: 'package-version',
      hasCommas: true,
    },
  },
  asOf: true,
  fields: { name: 'text', version: 'text', nodeCount: 'count', nodes: 'list', since: 'time', manager: 'text' },
  columns: (_query, rows): TableColumn<PackageVersionRow>[] => [
    { title: 'PACKAGE', cell: (row) => row.name },
    ...(rows.some(({ manager }) => manager && manager !== 'pkg') ? [textColumn('manager', { rank: 1 })] : []),
    { title: 'VERSION', cell: versionText, look: (row) => (row.version === null ? 'incomplete' : undefined) },
    { title: 'COUNT', cell: (row) => String(row.nodeCount), type: 'number' },
    { title: 'SINCE (UTC)', cell: (row) => (row.since === null ? '' : timeCell(row.since)), type: 'id', rank: 2 },
    { title: 'NODES', cell: ({ nodes, nodeCount }) => nodes.join(', ') + unnamedText(nodeCount, nodes.length) },
  ],
  empty: 'No packages.',
  footnotes: ({ packages: rows }) => (rows.length === 0 || rows.at(-1)!.version === null ? [HOW_TO_LEARN] : []),
} as const satisfies QuestionDefinition<PackageVersionRow, PackagesAnswer>;
