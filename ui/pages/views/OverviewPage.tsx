import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';
import { groupBy } from '../../../exporter/src/contract/lists.ts';
import type { RunSummary } from '../../../exporter/src/contract/types.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import { plural } from '../../../exporter/src/contract/wording/runs.ts';
import { HealthCounts } from '../../fleet/HealthCounts.tsx';
import { Elapsed } from '../../progress/components/Elapsed.tsx';
import { faint, flexRow, flexWrap, link, stack, WRAPPED } from '../../progress/components/look.ts';
import { StatusIcon } from '../../progress/components/StatusIcon.tsx';
import { timeInZone, useDashboard } from '../../progress/hooks/use-dashboard.ts';
import { runStatusLabel, runTitle } from '../../shared/run-text.ts';
import { AnswerSection } from '../components/AnswerBox.tsx';
import { Brief } from '../components/Brief.tsx';
import { StatusText } from '../components/cells.tsx';
import { RunNodeCounts } from '../components/counts.tsx';
import { NARROW } from '../components/look.ts';
import { Section } from '../components/Section.tsx';
import { useList } from '../hooks/use-list.ts';
import { orchestrationHref } from '../model/detail-links.ts';
import { listHref, runHref } from '../model/routes.ts';
import { ProblemsTable } from './ProblemsPage.tsx';
import { detailOf, RunList, RunResult, TimeLeft } from './RunsPage.tsx';

const SHOWN = { problems: 5, runs: 3, orchestrations: 3, results: 8 };
const [OPEN, RUNNING] = [{ status: 'open' }, { result: 'running' }];

/** The link to a whole list, of which the first page has come. */
const allLink = (href: string, count: number, next: string | null | undefined): ReactNode => (
  <a href={href}>
    All {countText(count)}
    {next && ' and more'}
  </a>
);

function OpenProblems(): ReactElement {
  // A failure on many nodes must not be pushed out by the newer ones on single nodes.
  const answer = useList('problems', { ...OPEN, sort: 'openNodeCount' });
  const { problems = [], next, keptSince } = answer.body ?? {};
  const shown = problems.slice(0, SHOWN.problems);
  const aside =
    problems.length > SHOWN.problems ? (
      allLink(listHref('problems', OPEN), problems.length, next)
    ) : (
      <a href={listHref('problems')}>All problems</a>
    );
  return (
    <AnswerSection
      title="Open problems"
      aside={aside}
      noun="problems"
      answer={answer}
      empty={keptSince === null ? 'None so far.' : <StatusText status="success">No problem is open.</StatusText>}
    >
      {() => problems.length > 0 && <ProblemsTable rows={shown} brief />}
    </AnswerSection>
  );
}

const RunningRun = ({ run }: { run: RunSummary }): ReactElement => (
  <li className={useStyles2(getStyles).run}>
    <a href={runHref(run.jid)}>{runTitle(run)}</a>
    <RunResult run={run} />
    <RunNodeCounts run={run} />
    <small>
      <Brief text={detailOf(run) ?? ''} />
      {run.user && `by ${run.user} · `}
      <Elapsed of={run} /> so far
      {run.expectedEndTime !== null && (
        <>
          {' · '}
          <TimeLeft expectedEndTime={run.expectedEndTime} />
        </>
      )}
    </small>
  </li>
);

function Running(): ReactElement {
  const answer = useList('runs', RUNNING);
  const { runs = [], next } = answer.body ?? {};
  // A deployment must not be pushed out by the highstates that began after it.
  const shown = runs.toSorted((a, b) => Number(a.kind === 'job') - Number(b.kind === 'job')).slice(0, SHOWN.runs);
  return (
    <AnswerSection
      title="Running now"
      aside={runs.length > shown.length && allLink(listHref('runs', RUNNING), runs.length, next)}
      noun="running runs"
      answer={answer}
      empty="Nothing is running."
    >
      {() =>
        runs.length > 0 && (
          <ul style={{ margin: 0, padding: 0 }}>
            {shown.map((run) => (
              <RunningRun key={run.traceId} run={run} />
            ))}
          </ul>
        )
      }
    </AnswerSection>
  );
}

function Fleet(): ReactElement {
  const answer = useList('fleet', { limit: '1' });
  const count = answer.body?.nodeCount ?? 0;
  return (
    <AnswerSection
      title="Fleet"
      aside={count > 0 && <a href={listHref('fleet')}>{plural(count, 'node')}</a>}
      noun="fleet"
      answer={answer}
      empty="No node is known yet."
    >
      {(fleet) => count > 0 && <HealthCounts fleet={fleet} listLink={(filters) => listHref('fleet', filters)} />}
    </AnswerSection>
  );
}

/** The orchestrations that ran last, each with its latest results. */
function Orchestrations(): ReactElement | null {
  const styles = useStyles2(getStyles);
  const { timeZone } = useDashboard();
  const runs = useList('runs', { kind: 'orchestration' }).body?.runs.filter(({ dry }) => !dry) ?? [];
  const shown = [...groupBy(runs, ({ name }) => name)].slice(0, SHOWN.orchestrations);
  if (shown.length === 0) return null;
  return (
    <Section title="Orchestrations" aside="Latest results, newest last" boxed>
      <ul style={{ margin: 0, padding: 0 }}>
        {shown.map(([name, own]) => (
          <li key={name} className={styles.run}>
            <a href={orchestrationHref(name)}>{name}</a>
            <span className={styles.results}>
              {own
                .slice(0, SHOWN.results)
                .reverse()
                .map((run) => (
                  <span key={run.traceId} title={`${runStatusLabel(run)}, ${timeInZone(run.startTime, timeZone)}`}>
                    <StatusIcon status={run.status} />
                  </span>
                ))}
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** What needs attention, and then the run list. */
export const OverviewPage = (): ReactElement => (
  <RunList title="Overview" about="What needs attention now, and what has run.">
    <div className={useStyles2(getStyles).lead}>
      <OpenProblems />
      <div>
        <Running />
        <Fleet />
        <Orchestrations />
      </div>
    </div>
  </RunList>
);

const getStyles = (theme: GrafanaTheme2) => ({
  lead: css({
    display: 'grid',
    gridTemplateColumns: 'minmax(0, 1fr) clamp(280px, 30%, 480px)',
    alignItems: 'start',
    gap: theme.spacing(1.5, 2),
    '> div': stack(theme.spacing(1.5)),
    [NARROW]: { gridTemplateColumns: '100%' },
  }),
  results: css(flexRow(3), { span: { display: 'flex' } }),
  run: css(flexWrap(theme.spacing(0.25, 1.5)), {
    padding: theme.spacing(1, 1.5),
    '& + &': { borderTop: `1px solid ${theme.colors.border.weak}` },
    '> a': { ...link(theme), ...WRAPPED, flex: '1 1 40%' },
    '> small': { ...faint(theme), ...WRAPPED, width: '100%' },
  }),
});
