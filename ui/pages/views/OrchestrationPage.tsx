import React, { type ReactElement, type ReactNode } from 'react';
import { literalGlob } from '../../../exporter/src/contract/matching.ts';
import { isBadStatus } from '../../../exporter/src/contract/outcomes.ts';
import { runFigures } from '../../../exporter/src/contract/run-figures.ts';
import type { StepsResponse } from '../../../exporter/src/contract/types.ts';
import { formatSeconds } from '../../../exporter/src/contract/wording/durations.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import { plural } from '../../../exporter/src/contract/wording/runs.ts';
import { RunBars } from '../../charts/RunBars.tsx';
import { RunsChart } from '../../charts/RunsChart.tsx';
import { useAnswer } from '../../progress/hooks/use-answer.ts';
import { timeInZone, useDashboard } from '../../progress/hooks/use-dashboard.ts';
import { STATUS_LABELS } from '../../shared/statuses.ts';
import { AnswerSection } from '../components/AnswerBox.tsx';
import { StatusText, When } from '../components/cells.tsx';
import { Facts } from '../components/Facts.tsx';
import { ListPage } from '../components/ListPage.tsx';
import { Section } from '../components/Section.tsx';
import { type ListColumn, Table } from '../components/Table.tsx';
import { openPage, setWindow, useAddress } from '../hooks/use-address.ts';
import { refreshOf } from '../hooks/use-list.ts';
import { filterSetOf, filtersIn, without } from '../model/filters.ts';
import { type AddressParameters, runHref, withParameters } from '../model/routes.ts';
import { type StepHistory, stepHistories, type StepInRun } from '../model/step-history.ts';
import { RunsTable } from './RunsPage.tsx';

const FILTERS = without(filterSetOf('runs', ['user', 'metadata']), ['orchestration', 'kind', 'result', 'run']);

function factsOf(ended: StepsResponse['runs']): Record<string, ReactNode> {
  const { runs, failedRuns, failureRate, usualSeconds, recoverySeconds, failingSince } = runFigures(
    ended.map(({ startTime, endTime, status }) => ({ start: startTime, end: endTime!, failed: isBadStatus(status) })),
  );
  return {
    Runs: countText(runs),
    'Failure rate': (
      <>
        {failureRate.toLocaleString('en', { style: 'percent', maximumSignificantDigits: 3 })}
        <small>{countText(failedRuns)} failed</small>
      </>
    ),
    'Usually takes': usualSeconds !== null && formatSeconds(usualSeconds),
    'From a failure to a success': recoverySeconds !== null && formatSeconds(recoverySeconds),
    'No success since': failingSince !== null && <When time={failingSince} />,
  };
}

const timeOf = ({ status, seconds }: StepInRun): string =>
  seconds !== null ? formatSeconds(seconds) : status === null ? 'Not in it' : STATUS_LABELS[status];

function StepsTable({ steps }: { steps: StepHistory[] }): ReactElement {
  const { timeZone } = useDashboard();
  const barOf = (step: StepInRun) => {
    const failed = step.status !== null && isBadStatus(step.status);
    const title = `${timeInZone(step.run.startTime, timeZone)}: ${timeOf(step)}${failed ? ', failed' : ''}`;
    return { href: runHref(step.run.jid), title, seconds: step.seconds, failed };
  };
  const timeLink = (step: StepInRun | undefined): ReactNode =>
    step && <a href={runHref(step.run.jid, { layout: 'timeline' })}>{timeOf(step)}</a>;
  const columns: ListColumn<StepHistory>[] = [
    {
      title: 'Step',
      type: 'name',
      card: 'heading',
      cell: (step) => step.id,
      below: (step) => step.function,
    },
    {
      title: 'From run to run',
      hint: 'Its duration in each run, oldest first. A hatched bar is a failure',
      type: 'wide',
      card: 'line',
      cell: ({ runs }) => <RunBars bars={runs.map(barOf)} />,
    },
    {
      title: 'Usual',
      hint: 'The median of its successes',
      type: 'number',
      cell: ({ usualSeconds }) => usualSeconds !== undefined && formatSeconds(usualSeconds),
    },
    { title: 'Last run', type: 'number', cell: ({ latest }) => timeLink(latest) },
    { title: 'Longest', type: 'number', cell: ({ longest }) => timeLink(longest) },
    {
      title: 'Failures',
      type: 'number',
      card: 'corner',
      cell: ({ failures }) =>
        failures.length > 0 && (
          <StatusText status="failure">
            <a href={runHref(failures.at(-1)!.run.jid)} title="Open the last run in which it failed">
              {failures.length} failed
            </a>
          </StatusText>
        ),
    },
  ];
  return <Table label="Steps" columns={columns} rows={steps} rowKey={({ key }) => key} />;
}

function Trend({ name, filters }: { name: string; filters: AddressParameters }): ReactElement | null {
  const answer = useAnswer<StepsResponse>(withParameters('steps', filters), 'runs', refreshOf('jobs'));
  // The filter also finds the runs in which it is nested, whose steps are not its own.
  const runs = answer.body?.runs.filter((run) => run.name === name && !run.dry && run.endTime !== null).reverse();
  // The list below says why there is nothing.
  if (answer.body ? answer.body.runs.length === 0 : answer.problem) return null;
  return (
    <>
      <AnswerSection
        title="Runs over time"
        aside={answer.body?.hasOlder && `Of the newest ${plural(runs!.length, 'run')}`}
        noun="chart"
        answer={answer}
        empty="It has not finished a real run of its own. Dry runs, and runs that nest it, are listed below."
      >
        {() =>
          runs!.length > 0 && (
            <>
              <Facts facts={factsOf(runs!)} />
              <RunsChart runs={runs!} onWindow={setWindow} onOpen={(jid) => openPage(runHref(jid))} />
            </>
          )
        }
      </AnswerSection>
      {runs?.some(({ steps }) => steps.length > 0) && (
        <Section title="Steps" boxed>
          <StepsTable steps={stepHistories(runs)} />
        </Section>
      )}
      <Section title="Run list" />
    </>
  );
}

/** One orchestration: how often it fails, and how long it and each of its steps take from run to run. */
export function OrchestrationPage({ name }: { name: string }): ReactElement {
  const orchestration = literalGlob(name);
  const filters = { ...filtersIn(useAddress().search, FILTERS), orchestration };
  return (
    <ListPage
      name="runs"
      title={name}
      about="An orchestration, from run to run."
      filterSet={FILTERS}
      parameters={{ orchestration, kind: 'orchestration' }}
      above={<Trend name={name} filters={filters} />}
      empty={{ icon: 'search', title: 'No run of this orchestration is kept', text: 'Its name is its SLS.' }}
    >
      {(runs) => <RunsTable runs={runs} />}
    </ListPage>
  );
}
