import React, { type ReactElement } from 'react';
import type { FleetRow } from '../../../exporter/src/contract/fleet.ts';
import { HEALTHS } from '../../../exporter/src/contract/health.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import { HEALTH_LOOKS, standingOf } from '../../fleet/health.ts';
import { HealthMap } from '../../fleet/HealthMap.tsx';
import { AnswerBox } from '../components/AnswerBox.tsx';
import { fieldColumn, nodeColumn, StatusText, When } from '../components/cells.tsx';
import { ListPage } from '../components/ListPage.tsx';
import { type ListColumn, Table } from '../components/Table.tsx';
import { openPage, useAddress } from '../hooks/use-address.ts';
import { useList } from '../hooks/use-list.ts';
import { filterSetOf, filtersIn } from '../model/filters.ts';
import { listHref, nodeHref, runHref } from '../model/routes.ts';

const FILTERS = {
  ...filterSetOf('fleet', ['node'], {
    health: HEALTHS.map((each) => ({ label: HEALTH_LOOKS[each].label, values: [each] })),
  }),
  timeless: true,
};

/** What an exporter that knows no node says. */
const NO_NODES = "A node shows here once Saltscope sees its key or one of its returns. To try it: salt '*' test.ping";

function FleetMap(): ReactElement | null {
  const address = useAddress();
  const { health = [], key = [], ...scope } = filtersIn(address.search, FILTERS);
  const { body, problem, ...answer } = useList('fleet', { ...scope, include: 'names', limit: '1' });
  const only = [...health, ...key.flatMap((each) => (each !== 'accepted' ? each : health.length > 0 ? [] : HEALTHS))];
  // The table below says why there is nothing, or that it is out of date.
  if (body ? body.nodeCount === 0 : problem) return null;
  return (
    <AnswerBox noun="map" answer={{ ...answer, body }}>
      {(fleet) => (
        <HealthMap
          fleet={fleet}
          only={only}
          listLink={(filters) => listHref('fleet', { ...scope, ...filters })}
          onOpen={(name) => openPage(nodeHref(name))}
        />
      )}
    </AnswerBox>
  );
}

const columnsFor = (rows: FleetRow[]): ListColumn<FleetRow>[] => [
  {
    title: 'Health',
    card: 'corner',
    cell: (row) => (
      <StatusText status={HEALTH_LOOKS[standingOf(row)].status}>{HEALTH_LOOKS[standingOf(row)].label}</StatusText>
    ),
  },
  { ...nodeColumn(rows), card: 'heading' },
  {
    title: 'Why',
    type: 'name',
    card: 'line',
    cell: ({ node, missedRun, drift, health }) => {
      const kinds = Object.entries(drift).flatMap(([kind, count]) => (count > 0 ? `${countText(count)} ${kind}` : []));
      if (missedRun && health === 'down') return <a href={runHref(missedRun, { node })}>No answer to {missedRun}</a>;
      return kinds.length > 0 && <a href={listHref('drift', { node })}>States: {kinds.join(', ')}</a>;
    },
  },
  ...(rows.some(({ since }) => since) ? [fieldColumn('fleet', 'since')] : []),
  fieldColumn('fleet', 'lastSeen'),
  { title: 'Last highstate', cell: ({ lastHighstate: last }) => last && <When time={last.time} /> },
  {
    title: 'Its result',
    cell: ({ node, lastHighstate: last }) => {
      const word = last?.result === 'success' ? 'Done' : 'Failed';
      return (
        last && (
          <StatusText status={last.result}>
            {last.run ? <a href={runHref(last.run, { node })}>{word}</a> : word}
          </StatusText>
        )
      );
    },
  },
  ...(rows.some(({ saltVersion }) => saltVersion) ? [fieldColumn('fleet', 'saltVersion', 'Salt')] : []),
  ...(rows.some(({ os }) => os) ? [fieldColumn('fleet', 'os', 'OS')] : []),
];

/** Every node by its health, as a map and as a table. */
export const FleetPage = (): ReactElement => (
  <ListPage
    name="fleet"
    title="Fleet"
    about={
      <>
        Every node as it is now, worst first. <a href={listHref('nodes')}>Each node&apos;s current or last run</a>
      </>
    }
    filterSet={FILTERS}
    above={<FleetMap />}
    empty={{ icon: 'apps', title: 'No nodes yet', text: NO_NODES }}
  >
    {(rows) => <Table label="Nodes" columns={columnsFor(rows)} rows={rows} rowKey={({ node }) => node} />}
  </ListPage>
);
