import React, { type ReactElement } from 'react';
import { MAX_LIMIT, type StateSort } from '../../../exporter/src/contract/queries.ts';
import type { RowOf } from '../../../exporter/src/contract/types.ts';
import { StateDaysChart } from '../../charts/StateDaysChart.tsx';
import { AnswerBox, AnswerSection } from '../components/AnswerBox.tsx';
import { nodeLink, stateColumn, stateKey, StatusText } from '../components/cells.tsx';
import { figureColumns, type FigureLink, SortField } from '../components/figures.tsx';
import { ListPage } from '../components/ListPage.tsx';
import { DeadEnd, PageLayout } from '../components/PageLayout.tsx';
import { Section } from '../components/Section.tsx';
import { type ListColumn, Table } from '../components/Table.tsx';
import { setWindow, useAddress } from '../hooks/use-address.ts';
import { useList } from '../hooks/use-list.ts';
import { stateIn } from '../model/detail-links.ts';
import { filterSetOf, filtersIn, without } from '../model/filters.ts';
import { listHref } from '../model/routes.ts';
import { ProblemsTable } from './ProblemsPage.tsx';

type State = RowOf<'states'>;

const FILTERS = without(filterSetOf('states', ['node', 'orchestration']), [
  'sls',
  'state',
  'function',
  'name',
  'package',
]);
const FIELDS: StateSort[] = ['medianSeconds', 'maxSeconds', 'results', 'changes', 'failures', 'flakyNodes'];
const SHOWN_PROBLEMS = 5;

/** An address that was typed may fit several states, and the same state may have had several names. */
function statesAmong(days: State[]): State[] {
  const keyOf = (row: State): string => stateKey({ ...row, name: null });
  const hasTwins = new Set(days.map((row) => keyOf(row) + row.day)).size < days.length;
  return [
    ...new Map(
      days.toSorted((a, b) => a.day! - b.day!).map((row) => [(hasTwins ? stateKey : keyOf)(row), row]),
    ).values(),
  ];
}

const FLAKY: Partial<ListColumn<State>> = {
  title: 'Flaky',
  hint: 'It went from failure to success there at least twice',
  card: 'corner',
  cell: ({ flakyNodes }) => flakyNodes > 0 && <StatusText status="incomplete">Flaky</StatusText>,
};

/** One state: its duration and failures by day, and the nodes on which it is slow, flaky or changing. */
export function StatePage(): ReactElement {
  const { search } = useAddress();
  const [which, scope] = [stateIn(search), filtersIn(search, FILTERS)];
  const filters = { ...which, ...scope };
  const days = useList('states', search.get('state') ? { ...filters, by: 'day', limit: String(MAX_LIMIT) } : undefined);
  const problems = useList(
    'problems',
    search.get('state') ? { ...filters, name: undefined, status: 'open', limit: String(SHOWN_PROBLEMS) } : undefined,
  );
  if (!search.get('state')) {
    return (
      <DeadEnd title="This address names no state" icon="search" list="states">
        Check that the link is whole.
      </DeadEnd>
    );
  }
  const states = statesAmong(days.body?.states ?? []);
  if (states.length > 1) {
    return (
      <PageLayout title="Several states match" about="Choose one.">
        <AnswerBox noun="states" answer={days}>
          {() => <Table label="States" columns={[stateColumn()]} rows={states} rowKey={stateKey} />}
        </AnswerBox>
      </PageLayout>
    );
  }
  const [state] = states;
  const sorting = { fields: FIELDS, sort: search.get('sort') ?? FIELDS[0]! };
  const linkOf: FigureLink = ({ node }, field) => {
    const href = listHref(field === 'changes' ? 'changes' : 'problems', {
      ...filters,
      node,
      ...(field !== 'changes' && { name: undefined }),
    });
    return field === 'changes' || field === 'failures' ? { href, to: `list its ${field} on ${node}` } : undefined;
  };
  const columnsFor = (rows: State[]): ListColumn<State>[] => [
    { title: 'Node', type: 'text', card: 'heading', cell: ({ node }) => nodeLink(node!) },
    ...figureColumns(rows, sorting, linkOf).map((column, at) => ({
      ...column,
      ...(FIELDS[at] === 'flakyNodes' && FLAKY),
    })),
  ];
  const about = (
    <>{state && [state.sls, state.function, state.name !== state.state && state.name].filter(Boolean).join(' · ')}</>
  );
  const links = (
    <>
      <a href={listHref('changes', filters)}>Its changes</a> · <a href={listHref('drift', filters)}>Its drift</a>
    </>
  );
  const above = (
    <>
      {problems.body && problems.body.problems.length > 0 && (
        <Section title="Open problems" boxed>
          <ProblemsTable rows={problems.body.problems} brief />
        </Section>
      )}
      {/* The list below says why there is nothing. */}
      {(days.body ? state : days.problem?.code !== 'invalid') && (
        <AnswerSection title="By day" aside="Days begin at midnight UTC" noun="chart" answer={days}>
          {(body) => <StateDaysChart days={body.states} onWindow={setWindow} />}
        </AnswerSection>
      )}
      <Section title="By node" aside={links} />
    </>
  );
  return (
    <ListPage
      name="states"
      title={state?.state ?? search.get('state')!}
      about={about}
      filterSet={FILTERS}
      parameters={{ ...which, by: 'node', sort: sorting.sort }}
      above={above}
      narrowControls={<SortField {...sorting} />}
      empty={{ icon: 'search', title: 'No result of this state is kept', text: 'Dry runs do not count.' }}
    >
      {(rows) => (
        <Table label="Nodes" columns={columnsFor(rows)} rows={rows} rowKey={(row) => row.node + stateKey(row)} />
      )}
    </ListPage>
  );
}
