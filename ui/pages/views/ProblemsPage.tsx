import React, { type ReactElement, type ReactNode } from 'react';
import type { ProblemRow } from '../../../exporter/src/contract/problems.ts';
import { roughly } from '../../../exporter/src/contract/wording/durations.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import * as wording from '../../../exporter/src/contract/wording/problems.ts';
import { plural } from '../../../exporter/src/contract/wording/runs.ts';
import { Brief } from '../components/Brief.tsx';
import { fieldColumn, hasMasters, StatusText } from '../components/cells.tsx';
import { NodeNames } from '../components/counts.tsx';
import { ListPage } from '../components/ListPage.tsx';
import { type ListColumn, Table } from '../components/Table.tsx';
import { filterSetOf } from '../model/filters.ts';
import { problemHref } from '../model/routes.ts';

const MOST_NAMED = 3;
const FILTERS = filterSetOf('problems', ['node', 'sls', 'state']);

export const ProblemStatus = ({ status, back }: ProblemRow): ReactElement => (
  <StatusText status={status === 'open' ? 'failure' : 'success'}>
    {status === 'open' ? (back ? 'Open again' : 'Open') : 'Resolved'}
  </StatusText>
);

/** What a problem's name leaves out. */
export const problemFacts = ({ kind, sls, function: fun }: ProblemRow): string =>
  ({ compile: 'Does not compile', job: 'Job' })[kind as string] ?? [sls, fun].filter(Boolean).join(' · ');

const errorOf = ({ folded, reason }: ProblemRow): string => (folded ? `Many errors, such as: ${reason}` : reason);

function nodesCell({ status, nodeCount, nodes, openNodeCount, openNodes }: ProblemRow): ReactNode {
  const [count, names] = status === 'open' ? [openNodeCount, openNodes] : [nodeCount, nodes];
  if (nodeCount === 0) return 'the master';
  return (
    <>
      {count <= MOST_NAMED ? <NodeNames names={names} count={count} /> : plural(count, 'node')}
      {count < nodeCount && <small>{countText(nodeCount - count)} recovered</small>}
    </>
  );
}

function suspectCell({ suspects: [first], compared, newOnNodes, comparedNodes }: ProblemRow): ReactNode {
  if (!first || !wording.standsOut(first)) {
    return (
      <small data-always>
        {!compared ? 'Not worked out yet' : newOnNodes > 0 && comparedNodes === 0 ? 'The state is new' : 'None found'}
      </small>
    );
  }
  return (
    <>
      <Brief text={wording.changeName(first)} />
      <small data-always title={wording.changeSpread(first)}>
        {first.strong ? 'Strong' : 'Weak'} evidence
      </small>
    </>
  );
}

/** Problems. `brief` is for half a page, and leaves out their status. */
export function ProblemsTable({ rows, brief }: { rows: ProblemRow[]; brief?: boolean }): ReactElement {
  const name: ListColumn<ProblemRow> = {
    title: 'Problem',
    type: brief ? 'wide' : 'text',
    card: 'heading',
    cell: (row) => {
      const link = <a href={problemHref(row.id)}>{wording.problemName(row)}</a>;
      return (
        <>
          {brief ? <StatusText status="failure">{link}</StatusText> : link}
          <small>
            <Brief text={brief ? errorOf(row) : problemFacts(row) + (hasMasters(rows) ? ` · on ${row.master}` : '')} />
          </small>
        </>
      );
    },
  };
  const shared: ListColumn<ProblemRow>[] = [
    { title: 'Nodes', type: 'name', cell: nodesCell },
    {
      title: 'First suspect',
      hint: 'A change just before it began: evidence, and no proof',
      type: 'name',
      cell: suspectCell,
    },
    fieldColumn('problems', 'since'),
  ];
  const all: ListColumn<ProblemRow>[] = [
    {
      title: 'Status',
      card: 'corner',
      cell: (row) => <ProblemStatus {...row} />,
      below: (row) => row.resolvedAt !== null && `after ${roughly(row.resolvedAt - row.since)}`,
    },
    name,
    { title: 'Error', type: 'text', card: 'line', cell: (row) => <Brief text={errorOf(row)} /> },
    ...shared,
    fieldColumn('problems', 'failures'),
  ];
  return <Table label="Problems" columns={brief ? [name, ...shared] : all} rows={rows} rowKey={({ id }) => id} />;
}

/** What is broken, and what was. */
export const ProblemsPage = (): ReactElement => (
  <ListPage
    name="problems"
    title="Problems"
    about="Each failure once, across nodes and runs. Open ones first."
    filterSet={FILTERS}
    empty={{
      icon: 'check-circle',
      title: 'No problems',
      text: 'A problem shows here when a state, a step, or a package or service job fails. Dry runs do not count.',
    }}
  >
    {(rows) => <ProblemsTable rows={rows} />}
  </ListPage>
);
