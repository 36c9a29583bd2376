import React, { type ReactElement } from 'react';
import type { JobRow } from '../../../exporter/src/contract/jobs.ts';
import { JOB_ORIGINS } from '../../../exporter/src/contract/queries.ts';
import { formatSeconds } from '../../../exporter/src/contract/wording/durations.ts';
import { metadataTexts } from '../../../exporter/src/contract/wording/runs.ts';
import { STATUS_LABELS } from '../../shared/statuses.ts';
import { Brief } from '../components/Brief.tsx';
import { fieldColumn, hasMasters, StatusText } from '../components/cells.tsx';
import { StatusCounts } from '../components/counts.tsx';
import { ListPage } from '../components/ListPage.tsx';
import { type ListColumn, Table } from '../components/Table.tsx';
import { useAddress } from '../hooks/use-address.ts';
import { filterSetOf } from '../model/filters.ts';
import { nodeHref, runHref } from '../model/routes.ts';
import { jobName } from '../model/wording.ts';
import { RESULT_OPTIONS } from './RunsPage.tsx';

const FILTERS = filterSetOf('jobs', ['node', 'function', 'user'], {
  result: RESULT_OPTIONS,
  origin: [
    { label: 'All but schedules', values: JOB_ORIGINS.filter((each) => each !== 'schedule') },
    ...JOB_ORIGINS.map((each) => ({ label: each, values: [each] })),
  ],
});

function JobsTable({ rows }: { rows: JobRow[] }): ReactElement {
  const { search } = useAddress();
  const node = rows.some(({ nodeStatus }) => nodeStatus) ? search.get('node') : undefined;
  const columns: ListColumn<JobRow>[] = [
    {
      title: node ? 'On this node' : 'Result',
      card: 'corner',
      cell: ({ status, nodeStatus = status, dry }) => (
        <StatusText status={nodeStatus}>{STATUS_LABELS[nodeStatus] + (dry ? ' (dry run)' : '')}</StatusText>
      ),
    },
    {
      title: 'Job',
      type: 'name',
      card: 'heading',
      cell: (row) => (
        <a href={runHref(row.run, { node })}>
          <Brief text={jobName(row)} />
        </a>
      ),
      below: (row) => (
        <Brief
          lines={1}
          text={[
            row.jid,
            ...(hasMasters(rows) ? [`on ${row.master}`] : []),
            ...metadataTexts({ metadata: row.arguments }),
          ].join(' · ')}
        />
      ),
    },
    {
      title: 'By',
      cell: ({ user, origin }) => user ?? (origin === 'salt-call' ? origin : 'unknown'),
      below: ({ user, origin }) =>
        user && !['salt', 'schedule'].includes(origin) && (origin === 'orchestration' ? 'in an orchestration' : origin),
    },
    {
      title: 'Nodes',
      type: 'name',
      cell: ({ onlyNode, nodeCounts, target }) =>
        target === null && !Object.values(nodeCounts).some(Boolean) ? (
          <small data-always>on the master</small>
        ) : (
          <>
            {onlyNode === null ? <StatusCounts counts={nodeCounts} /> : <a href={nodeHref(onlyNode)}>{onlyNode}</a>}
            {target !== null && target !== onlyNode && (
              <small>
                <Brief lines={1} text={`target ${target}`} />
              </small>
            )}
          </>
        ),
    },
    {
      title: 'Detail',
      type: 'text',
      card: 'line',
      cell: ({ reason, nodeReason = reason }) => nodeReason && <Brief text={nodeReason} />,
    },
    fieldColumn('jobs', 'time', 'Started'),
    { title: 'Took', type: 'number', cell: ({ seconds }) => seconds !== null && formatSeconds(seconds) },
  ];
  return <Table label="Jobs" columns={columns} rows={rows} rowKey={({ master, jid }) => master + jid} />;
}

/** Who ran what. */
export const JobsPage = (): ReactElement => (
  <ListPage
    name="jobs"
    title="Jobs"
    about="Who ran what, newest first. Jobs that only read, such as test.ping, show when Function names them."
    filterSet={FILTERS}
    empty={{
      icon: 'list-ul',
      title: 'No jobs yet',
      text: 'A job shows here as soon as it starts, unless it only reads.',
    }}
  >
    {(rows) => <JobsTable rows={rows} />}
  </ListPage>
);
