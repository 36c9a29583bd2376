import React, { type ReactElement } from 'react';
import { changedText } from '../../../exporter/src/contract/wording/changes.ts';
import type { RowOf } from '../../../exporter/src/contract/types.ts';
import { Brief } from '../components/Brief.tsx';
import { fieldColumn, nodeColumn, runColumn, stateColumn, stateKey, StatusText } from '../components/cells.tsx';
import { ListPage } from '../components/ListPage.tsx';
import { type ListColumn, Table } from '../components/Table.tsx';
import { filterSetOf } from '../model/filters.ts';

type Change = RowOf<'changes'>;

const FILTERS = filterSetOf('changes', ['node', 'sls', 'state', 'package']);

const CHANGED: ListColumn<Change> = {
  title: 'Changed',
  hint: "Package versions, or else the keys of Salt's changes",
  type: 'text',
  card: 'line',
  cell: (row) => (
    <>
      <Brief text={changedText(row)} />
      {row.result === 'failure' && (
        <StatusText status="failure">
          <Brief text={`Then failed${row.reason ? `: ${row.reason}` : ''}`} />
        </StatusText>
      )}
    </>
  ),
};

function ChangesTable({ rows }: { rows: Change[] }): ReactElement {
  const columns: ListColumn<Change>[] = [
    { ...fieldColumn('changes', 'time'), card: 'corner' },
    nodeColumn(rows),
    stateColumn(),
    CHANGED,
    runColumn('Run'),
  ];
  const rowKey = (row: Change): string => [row.master, row.node, row.jid, row.time, stateKey(row)].join();
  return <Table label="Changes" columns={columns} rows={rows} rowKey={rowKey} />;
}

/** What Salt changed. */
export const ChangesPage = (): ReactElement => (
  <ListPage
    name="changes"
    title="Changes"
    about="What Salt changed on each node, newest first."
    filterSet={FILTERS}
    empty={{
      icon: 'history',
      title: 'No changes yet',
      text: 'A state shows here when it changes something on a node. Dry runs do not count.',
    }}
  >
    {(rows) => <ChangesTable rows={rows} />}
  </ListPage>
);
