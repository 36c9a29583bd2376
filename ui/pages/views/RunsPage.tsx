import { Checkbox } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';
import { literalGlob } from '../../../exporter/src/contract/matching.ts';
import { isBadStatus } from '../../../exporter/src/contract/outcomes.ts';
import { roughly } from '../../../exporter/src/contract/wording/durations.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import { isStalled, statusWord } from '../../../exporter/src/contract/wording/outcomes.ts';
import { metadataTexts, plural, STATUSES } from '../../../exporter/src/contract/wording/runs.ts';
import { Elapsed } from '../../progress/components/Elapsed.tsx';
import { useClock } from '../../progress/hooks/use-clock.ts';
import { timeInZone, useDashboard } from '../../progress/hooks/use-dashboard.ts';
import type { RunSummary } from '../../../exporter/src/contract/types.ts';
import { runStatusLabel, runTitle } from '../../shared/run-text.ts';
import { Activity } from '../components/Activity.tsx';
import { Brief } from '../components/Brief.tsx';
import { fieldColumn, hasMasters, StatusText } from '../components/cells.tsx';
import { RunNodeCounts, StatusCounts } from '../components/counts.tsx';
import { ListPage } from '../components/ListPage.tsx';
import { Section } from '../components/Section.tsx';
import { type ListColumn, Table } from '../components/Table.tsx';
import { navigate, useAddress } from '../hooks/use-address.ts';
import { filterSetOf, filtersIn, timeParameter } from '../model/filters.ts';
import { listHref, nodeHref, runHref } from '../model/routes.ts';

/** The choices of the filter `result`. */
export const RESULT_OPTIONS = [
  { label: 'Running', values: ['running'] },
  { label: 'Failed', values: STATUSES.filter(isBadStatus), description: 'Failed, did not return, or incomplete' },
  { label: 'Done', values: ['success'], description: 'Succeeded. With a node: that node is done' },
];

const FILTERS = filterSetOf('runs', ['node', 'orchestration'], {
  result: RESULT_OPTIONS,
  kind: [
    { label: 'Orchestrations', values: ['orchestration'] },
    { label: 'State runs', values: ['job'], description: 'Highstates and other state runs outside an orchestration' },
  ],
});

export const RunResult = ({ run }: { run: RunSummary }): ReactElement => (
  <StatusText status={isStalled(run) ? 'incomplete' : run.status}>{runStatusLabel(run)}</StatusText>
);

export function TimeLeft({ expectedEndTime }: { expectedEndTime: number }): string {
  const left = expectedEndTime - useClock();
  return left >= 1000 ? `${roughly(left)} left` : 'overdue';
}

/** Why a run failed, or where it is. */
export function detailOf(run: RunSummary): string | undefined {
  if (run.reason !== null && run.reason !== statusWord(run)) return run.reason;
  return run.status === 'running' && run.currentStep !== null ? `Now at: ${run.currentStep}` : undefined;
}

/** A link to a run, over its jid and metadata. */
const runNameColumn = (runs: RunSummary[]): ListColumn<RunSummary> => ({
  title: 'Run',
  type: 'text',
  card: 'heading',
  cell: (run) => <a href={runHref(run.jid)}>{runTitle(run)}</a>,
  below: (run) => (
    <Brief
      text={[run.jid, hasMasters(runs) && `on ${run.master}`, ...metadataTexts(run)].filter(Boolean).join(' · ')}
      lines={1}
    />
  ),
});

const columnsFor = (runs: RunSummary[]): ListColumn<RunSummary>[] => [
  { title: 'Result', card: 'corner', cell: (run) => <RunResult run={run} /> },
  runNameColumn(runs),
  {
    title: 'Nodes',
    cell: (run) =>
      run.onlyNode === null ? <RunNodeCounts run={run} /> : <a href={nodeHref(run.onlyNode)}>{run.onlyNode}</a>,
  },
  { title: 'Detail', type: 'text', card: 'line', cell: (run) => detailOf(run) && <Brief text={detailOf(run)!} /> },
  fieldColumn('runs', 'startTime', 'Started'),
  fieldColumn('runs', 'user', 'By'),
  {
    title: 'Took',
    type: 'number',
    cell: (run) => <Elapsed of={run} />,
    below: (run) => run.expectedEndTime !== null && <TimeLeft expectedEndTime={run.expectedEndTime} />,
  },
];

/** The cells of a row that stands for a schedule's runs in one hour, by their columns' titles. */
function foldedCells(
  run: RunSummary,
  { from, to, counts }: NonNullable<RunSummary['folded']>,
  scope: Record<string, string[]>,
  timeZone: string,
): Record<string, ReactNode> {
  const total = Object.values(counts).reduce((sum, count) => sum + count);
  const failed = total - (counts.success ?? 0) - (counts.skip ?? 0);
  const hour = {
    ...scope,
    user: literalGlob(run.user!),
    orchestration: literalGlob(run.name),
    master: literalGlob(run.master),
    from: timeParameter(from),
    to: timeParameter(to - 1),
    fold: 'no',
  };
  const [start, end] = [from, to].map((time) => timeInZone(time, timeZone).slice(0, -3)) as [string, string];
  return {
    Result:
      failed > 0 ? (
        <StatusText status="failure">
          <a href={listHref('runs', { ...hour, result: STATUSES.filter(isBadStatus) })}>{countText(failed)} failed</a>
        </StatusText>
      ) : (
        <RunResult run={run} />
      ),
    Run: (
      <>
        <a href={listHref('runs', hour)}>{run.name}</a>
        <small>
          {plural(total, run.dry ? 'scheduled dry run' : 'scheduled run')} on {run.master}
        </small>
      </>
    ),
    Nodes: <StatusCounts counts={counts} />,
    Detail: detailOf(run) && <Brief text={`Latest: ${detailOf(run)}`} />,
    Started: `${start} to ${end.slice(-5)}`,
    By: run.user,
  };
}

/** Runs. The links of a folded row keep the filters in `scope`. */
export function RunsTable({
  runs,
  scope = {},
}: {
  runs: RunSummary[];
  scope?: Record<string, string[]>;
}): ReactElement {
  const { timeZone } = useDashboard();
  const folds = new Map(runs.map((run) => [run, run.folded && foldedCells(run, run.folded, scope, timeZone)]));
  const columns = columnsFor(runs).map((column) => ({
    ...column,
    cell: (run: RunSummary) => (run.folded ? folds.get(run)![column.title] : column.cell(run)),
    below: (run: RunSummary) => !run.folded && column.below?.(run),
  }));
  return <Table label="Runs" columns={columns} rows={runs} rowKey={(run) => run.traceId} />;
}

/** What an exporter that has seen no run says. */
export const NO_RUNS = {
  icon: 'rocket',
  title: 'No runs yet',
  text: (
    <>
      A run shows here as soon as it starts. To try it: <code>salt &apos;*&apos; state.apply test=True</code>
    </>
  ),
} as const;

/** The run list under its chart, and under any `children`. */
export function RunList({ children, ...page }: { title: string; about: string; children?: ReactNode }): ReactElement {
  const address = useAddress();
  const filters = filtersIn(address.search, FILTERS);
  const folds = address.search.get('fold') !== 'no';
  const toggle = (
    <Checkbox
      label="Fold scheduled runs by hour"
      value={folds}
      onChange={() => navigate(address.with({ fold: folds ? 'no' : undefined, cursor: undefined }))}
    />
  );
  const lead = (
    <>
      {children}
      <Activity filters={filters} />
      <Section title="Run list" aside={toggle} />
    </>
  );
  return (
    <ListPage
      {...page}
      name="runs"
      lead={lead}
      filterSet={FILTERS}
      parameters={{ fold: folds ? 'schedules' : undefined }}
      empty={NO_RUNS}
    >
      {(runs) => <RunsTable runs={runs} scope={filters} />}
    </ListPage>
  );
}

export const RunsPage = (): ReactElement => <RunList title="Runs" about="Running first, then the newest." />;
