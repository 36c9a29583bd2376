import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import { literalGlob } from '../../../exporter/src/contract/matching.ts';
import type { ProblemAnswer, ProblemNode, Suspect } from '../../../exporter/src/contract/problems.ts';
import { roughly } from '../../../exporter/src/contract/wording/durations.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import { capitalised } from '../../../exporter/src/contract/wording/outcomes.ts';
import * as wording from '../../../exporter/src/contract/wording/problems.ts';
import { plural } from '../../../exporter/src/contract/wording/runs.ts';
import { suspectMark, SpreadChart } from '../../charts/SpreadChart.tsx';
import { SCROLLS } from '../../progress/components/look.ts';
import { useAnswer } from '../../progress/hooks/use-answer.ts';
import { AnswerBox } from '../components/AnswerBox.tsx';
import { resultHref, StatusText, When } from '../components/cells.tsx';
import { CopyNames } from '../components/counts.tsx';
import { Facts } from '../components/Facts.tsx';
import { DeadEnd, AnswerNotes, PageLayout } from '../components/PageLayout.tsx';
import { Remark, Section } from '../components/Section.tsx';
import { type ListColumn, Table } from '../components/Table.tsx';
import { navigate, useAddress } from '../hooks/use-address.ts';
import { refreshOf } from '../hooks/use-list.ts';
import { onlyState, stateHref } from '../model/detail-links.ts';
import { timeParameter } from '../model/filters.ts';
import { listHref, nodeHref, runHref } from '../model/routes.ts';
import { problemFacts, ProblemStatus } from './ProblemsPage.tsx';
import { DAY_MILLIS } from '../../../exporter/src/contract/time-text.ts';

const NODES_AT_FIRST = 50;
const MORE_NODES = 200;

type Props = { problem: ProblemAnswer };

function Failure({ problem }: Props): ReactElement {
  const { reason, since, firstSeen, lastSeen, resolvedAt, firstRun, user, back, openNodeCount, nodeCount, state } =
    problem;
  const node = problem.byNode.find(({ run }) => run === firstRun)?.node;
  const facts = {
    Nodes:
      nodeCount === 0
        ? 'None: it fails on the master'
        : `${countText(openNodeCount)} failing, ${countText(nodeCount - openNodeCount)} recovered`,
    [back ? 'Back since' : 'Since']: <When time={since} />,
    'First seen': back && <When time={firstSeen} />,
    'Began in run': (
      <>
        <a href={node ? resultHref({ run: firstRun, node, state }) : runHref(firstRun)}>{firstRun}</a>
        <small>{[user && `by ${user}`, `on ${problem.master}`].filter(Boolean).join(' ')}</small>
      </>
    ),
    [`Last of ${plural(problem.failures, 'failure')}`]: <When time={lastSeen} />,
    Resolved: resolvedAt !== null && <When time={resolvedAt} />,
    Lasted: resolvedAt !== null && roughly(resolvedAt - since),
  };
  return (
    <>
      <pre tabIndex={0} className={useStyles2(getReasonStyle)}>
        {reason}
      </pre>
      <Facts facts={facts} />
    </>
  );
}

function Changes({ problem, list }: Props & { list: 'suspects' | 'fixedBy' }): ReactElement {
  const rows = problem[list];
  const share = (count: number, total: number): string =>
    total > 0 ? `${countText(count)} of ${countText(total)}` : 'none to compare';
  const hrefOf = ({ package: name, sls, state, function: fun, subject }: Suspect): string => {
    if (name !== null) return listHref('changes', { package: literalGlob(name) });
    if (state === null) return listHref('jobs', { function: fun, subject: subject?.split(',').map(literalGlob) });
    return listHref('changes', onlyState({ sls, state, function: fun, name: null }));
  };
  const columns: ListColumn<Suspect>[] = [
    { title: 'Mark', card: 'corner', cell: (row) => wording.standsOut(row) && suspectMark(list, rows.indexOf(row)) },
    {
      title: 'Change',
      type: 'text',
      card: 'heading',
      cell: (row) => <a href={hrefOf(row)}>{wording.changeName(row)}</a>,
      below: (row) => [row.sls, row.package && row.state, row.package && row.function].filter(Boolean).join(' · '),
    },
    {
      title: 'Evidence',
      hint: 'Strong if it separates the two groups of nodes better than chance would',
      cell: (row) => (row.strong ? <b>Strong</b> : wording.standsOut(row) ? 'Weak' : 'None'),
    },
    {
      title: `On ${list === 'suspects' ? 'failing' : 'recovered'} nodes`,
      type: 'number',
      cell: (row) => share(row.failingNodes, row.failingTotal),
    },
    { title: 'On healthy nodes', type: 'number', cell: (row) => share(row.healthyNodes, row.healthyTotal) },
    { title: 'First made', cell: ({ time }) => <When time={time} /> },
    { title: 'Run', cell: ({ run }) => <a href={runHref(run)}>{run}</a> },
  ];
  const label = list === 'suspects' ? 'Suspects' : 'Fixed after';
  return <Table label={label} columns={columns} rows={rows} rowKey={(row) => String(rows.indexOf(row))} />;
}

function Nodes({ problem: { byNode, nodeCount, openNodeCount, state } }: Props): ReactElement {
  const address = useAddress();
  const rows = byNode.slice(0, Math.max(NODES_AT_FIRST, Number(address.search.get('nodes')) || 0));
  const failing = byNode.flatMap(({ node, endedAt }) => (endedAt === null ? node : []));
  const moreHref = address.with({ nodes: String(rows.length + MORE_NODES) });
  const columns: ListColumn<ProblemNode>[] = [
    {
      title: 'Now',
      card: 'corner',
      cell: ({ endedAt }) => (
        <StatusText status={endedAt ? 'success' : 'failure'}>{endedAt ? 'Recovered' : 'Failing'}</StatusText>
      ),
    },
    { title: 'Node', type: 'text', card: 'heading', cell: ({ node }) => <a href={nodeHref(node)}>{node}</a> },
    { title: 'Since', cell: ({ since }) => <When time={since} /> },
    { title: 'Last failure', cell: ({ lastSeen }) => <When time={lastSeen} /> },
    { title: 'Recovered', cell: ({ endedAt }) => endedAt && <When time={endedAt} /> },
    { title: 'Began in run', cell: (row) => <a href={resultHref({ ...row, state })}>{row.run}</a> },
  ];
  return (
    <Section title="Nodes" aside={openNodeCount > 0 && <CopyNames names={failing} />} boxed>
      <Table label="Nodes" columns={columns} rows={rows} rowKey={({ node }) => node} />
      {rows.length < nodeCount && (
        <Remark>
          The first {countText(rows.length)} of {countText(nodeCount)}.{' '}
          {rows.length < byNode.length && (
            <a href={moreHref} onClick={(event) => (event.preventDefault(), navigate(moreHref, { replace: true }))}>
              Show more
            </a>
          )}
        </Remark>
      )}
    </Section>
  );
}

function Story({ problem, now }: Props & { now: number }): ReactElement {
  const { suspects, fixedBy, compared, since, nodeCount, newOnNodes, comparedNodes } = problem;
  const dayBefore = listHref('changes', { from: timeParameter(since - DAY_MILLIS), to: timeParameter(since) });
  return (
    <>
      <Section title={problem.folded ? 'One of many errors' : 'Error'} boxed>
        <Failure problem={problem} />
      </Section>
      {nodeCount > 0 && (
        <Section title="Spread" boxed>
          <SpreadChart problem={problem} now={now} />
        </Section>
      )}
      <Section title="Suspects" aside={<a href={dayBefore}>All changes in the day before</a>} boxed>
        <Remark>
          {suspects[0] && wording.standsOut(suspects[0])
            ? 'What Salt changed on these nodes between the last success and the first failure. It is evidence, and no proof.'
            : `${capitalised(wording.firstSuspectText(problem))}.`}
          {newOnNodes > 0 && comparedNodes > 0 && ` The state is new on ${plural(newOnNodes, 'node')}.`}
        </Remark>
        {suspects.length > 0 && <Changes problem={problem} list="suspects" />}
      </Section>
      {(problem.status === 'resolved' || fixedBy.length > 0) && (
        <Section title="Fixed after" boxed>
          {fixedBy.length > 0 ? (
            <Changes problem={problem} list="fixedBy" />
          ) : (
            <Remark>
              {compared ? 'No change by Salt is known between the last failure and the end.' : 'Not worked out yet.'}
            </Remark>
          )}
        </Section>
      )}
      {nodeCount > 0 && <Nodes problem={problem} />}
    </>
  );
}

/** One problem: its error, its spread, what changed before it began and ended, and its nodes. */
export function ProblemPage({ name: id }: { name: string }): ReactElement {
  const answer = useAnswer<ProblemAnswer>(`problems/${encodeURIComponent(id)}`, 'byNode', refreshOf('problems'));
  const { body: problem } = answer;
  if (!problem && answer.problem?.code === 'not_found') {
    return (
      <DeadEnd title="Problem not found" icon="search" list="problems">
        {answer.problem.message}
      </DeadEnd>
    );
  }
  const about = problem && (
    <>
      <ProblemStatus {...problem} /> &nbsp; {problemFacts(problem)} &nbsp;{' '}
      {problem.kind === 'state' && <a href={stateHref({ ...problem, name: null })}>This state over time</a>}
    </>
  );
  return (
    <PageLayout title={problem ? wording.problemName(problem) : `Problem ${id}`} about={about}>
      <AnswerNotes notes={problem?.notes} />
      <AnswerBox noun="problem" answer={answer} bare>
        {(shown) => <Story problem={shown} now={answer.time!} />}
      </AnswerBox>
    </PageLayout>
  );
}

const getReasonStyle = (theme: GrafanaTheme2) =>
  css(SCROLLS, {
    maxHeight: 240,
    margin: theme.spacing(1.5, 1.5, 0),
    whiteSpace: 'pre-wrap',
    overflowWrap: 'anywhere',
    wordBreak: 'normal',
    fontSize: 13,
  });
