import React, { type ReactElement } from 'react';
import { literalGlob, soleName } from '../../../exporter/src/contract/matching.ts';
import type { PackageVersionRow } from '../../../exporter/src/contract/packages.ts';
import { HOW_TO_LEARN, versionText } from '../../../exporter/src/contract/questions/packages.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import { fieldColumn, StatusText } from '../components/cells.tsx';
import { CopyNames, NodeNames } from '../components/counts.tsx';
import { ListPage } from '../components/ListPage.tsx';
import { Remark } from '../components/Section.tsx';
import { type ListColumn, Table } from '../components/Table.tsx';
import { useAddress } from '../hooks/use-address.ts';
import { filterSetOf } from '../model/filters.ts';
import { listHref } from '../model/routes.ts';

const FILTERS = filterSetOf('packages', ['package', 'version', 'node']);

function PackagesTable({ rows }: { rows: PackageVersionRow[] }): ReactElement {
  const address = useAddress();
  const hrefOf = ({ name }: PackageVersionRow): string =>
    address.with({ package: literalGlob(name), cursor: undefined });
  const asked = address.search.getAll('package');
  const isOne = soleName(asked) !== undefined;
  const total = rows.reduce((sum, { nodeCount }) => sum + nodeCount, 0);
  const columns: ListColumn<PackageVersionRow>[] = [
    {
      title: 'Package',
      type: 'name',
      card: 'heading',
      cell: (row) => (isOne ? row.name : <a href={hrefOf(row)}>{row.name}</a>),
      below: (row) => row.manager && row.manager !== 'pkg' && row.manager,
    },
    {
      title: 'Version',
      type: 'name',
      card: 'corner',
      cell: (row) => (row.version === null ? <StatusText status="no_return">Unknown</StatusText> : versionText(row)),
    },
    {
      title: 'Count',
      type: 'number',
      cell: ({ nodeCount }) => countText(nodeCount),
      below: () => isOne && `of ${countText(total)}`,
    },
    {
      title: 'Nodes',
      type: 'wide',
      card: 'line',
      cell: (row) => (
        <>
          <NodeNames names={row.nodes} count={row.nodeCount} allHref={hrefOf(row)} />
          {isOne && <CopyNames names={row.nodes} />}
        </>
      ),
    },
    fieldColumn('packages', 'since', 'First seen'),
  ];
  return (
    <>
      <Table
        label="Packages"
        columns={columns}
        rows={rows}
        rowKey={(row) => JSON.stringify([row.manager, row.name, row.version])}
      />
      {isOne && (
        <Remark>
          <a href={listHref('changes', { package: asked })}>The changes to this package</a>.{' '}
          {rows.at(-1)!.version === null && HOW_TO_LEARN}
        </Remark>
      )}
    </>
  );
}

/** Who has which version. */
export const PackagesPage = (): ReactElement => (
  <ListPage
    name="packages"
    title="Packages"
    about="The version that each node was last known to have. Open a package to see which nodes were missed."
    filterSet={FILTERS}
    empty={{
      icon: 'cube',
      title: 'No packages yet',
      text: `A package shows here when Salt changes it. ${HOW_TO_LEARN}`,
    }}
  >
    {(rows) => <PackagesTable rows={rows} />}
  </ListPage>
);
