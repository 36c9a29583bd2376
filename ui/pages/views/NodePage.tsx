import { LinkButton } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';
import type { FleetRow } from '../../../exporter/src/contract/fleet.ts';
import { literalGlob } from '../../../exporter/src/contract/matching.ts';
import { sentTraceId } from '../../../exporter/src/contract/page-links.ts';
import type { RunSummary } from '../../../exporter/src/contract/types.ts';
import { HEALTH_LOOKS, standingOf } from '../../fleet/health.ts';
import { CenteredMessage } from '../../progress/components/Notices.tsx';
import { TraceButton } from '../../progress/components/TraceButton.tsx';
import { labelOf } from '../../shared/labels.ts';
import { runTitle } from '../../shared/run-text.ts';
import { AnswerBox, AnswerSection } from '../components/AnswerBox.tsx';
import { StatusText, When } from '../components/cells.tsx';
import { Facts } from '../components/Facts.tsx';
import { FilterBar } from '../components/FilterBar.tsx';
import { NodeHistory } from '../components/NodeHistory.tsx';
import { AnswerNotes, PageLayout } from '../components/PageLayout.tsx';
import { Remark, Section } from '../components/Section.tsx';
import { useAddress } from '../hooks/use-address.ts';
import { useList } from '../hooks/use-list.ts';
import { filtersIn, millisOf, timeParameter } from '../model/filters.ts';
import { nodeTimeline } from '../model/node-timeline.ts';
import { listHref, runHref } from '../model/routes.ts';
import { DriftTable } from './DriftPage.tsx';

const ONLY_TIME = { choices: [], main: [], more: [] };
const LIMITS = { drift: '10', jobs: '200', changes: '300', problems: '300' };

function factsOf(row: FleetRow, lastRun: RunSummary | undefined): Record<string, ReactNode> {
  const { node, key, missedRun, lastSeen, lastHighstate: highstate } = row;
  const { status, label, description } = HEALTH_LOOKS[standingOf(row)];
  return {
    Health: (
      <>
        <StatusText status={status}>{label}</StatusText>
        <small>{missedRun ? <a href={runHref(missedRun, { node })}>No answer to {missedRun}</a> : description}</small>
      </>
    ),
    Since: row.since !== null && <When time={row.since} />,
    Key: key ? labelOf(key) : 'Unknown',
    Salt: row.saltVersion ?? <span title={`To learn it, run: salt '${node}' test.version`}>Unknown</span>,
    OS: row.os,
    Master: row.master,
    'Last seen': lastSeen === null ? 'Never' : <When time={lastSeen} />,
    'Last highstate': highstate && <When time={highstate.time} />,
    'Last run': lastRun && (
      <>
        <a href={runHref(lastRun.jid, { node })}>{runTitle(lastRun)}</a>
        <small>
          <TraceButton traceId={sentTraceId(lastRun)} of="its last run" look="text" />
        </small>
      </>
    ),
  };
}

/** One node: how it is now, and its jobs, changes and problems in one timeline. */
export function NodePage({ name }: { name: string }): ReactElement {
  const address = useAddress();
  const node = literalGlob(name);
  const window = filtersIn(address.search, ONLY_TIME);
  const fleet = useList('fleet', { node });
  const drift = useList('drift', { node, limit: LIMITS.drift });
  const runs = useList('runs', { node, limit: '1' });
  const lists = {
    jobs: useList('jobs', { node, ...window, limit: LIMITS.jobs }),
    changes: useList('changes', { node, ...window, limit: LIMITS.changes }),
    problems: useList('problems', { node, ...window, limit: LIMITS.problems }),
  };
  const [jobs, changes, problems] = [lists.jobs.body, lists.changes.body, lists.problems.body];
  const [from, to] = [window.from, window.to].map((time) => millisOf(time?.[0]));
  const timeline = jobs && changes && problems && nodeTimeline({ jobs, changes, problems }, { from, to });
  const failed = Object.values(lists).find(({ problem }) => problem) ?? lists.jobs;
  const isNarrowed = Object.keys(window).length > 0;
  if (fleet.body?.nodes.length === 0 && timeline?.entries.length === 0 && !isNarrowed) {
    return (
      <PageLayout title={name}>
        <CenteredMessage icon="search" title="Nothing is known of this node">
          <span>No key, job or run that is kept has exactly this id.</span>
          <LinkButton variant="secondary" href={listHref('fleet', { node: `*${node}*` })}>
            Search the fleet
          </LinkButton>
        </CenteredMessage>
      </PageLayout>
    );
  }
  const about = (['jobs', 'runs', 'changes', 'states', 'packages'] as const).map((list, at) => (
    <React.Fragment key={list}>
      {at > 0 && ' · '}
      <a href={listHref(list, { node, ...(list === 'states' && { from: '7d' }), ...(list !== 'packages' && window) })}>
        Its {list}
      </a>
    </React.Fragment>
  ));
  const anyTime = (
    <LinkButton variant="secondary" href={address.with({ from: undefined, to: undefined })}>
      Clear the filters
    </LinkButton>
  );
  return (
    <PageLayout title={name} about={about}>
      <AnswerBox noun="node" answer={fleet} brief empty="It is not in the fleet now. Its key may have been deleted.">
        {({ nodes }) =>
          nodes.length > 0 && nodes.map((row) => <Facts key={row.master} facts={factsOf(row, runs.body?.runs[0])} />)
        }
      </AnswerBox>
      {(drift.body ? drift.body.drift.length > 0 : drift.problem) && (
        <AnswerSection
          title="Out of line now"
          aside={drift.body?.next && <a href={listHref('drift', { node })}>All of its drift</a>}
          noun="drift"
          answer={drift}
        >
          {(body) => <DriftTable rows={body.drift} ofNode />}
        </AnswerSection>
      )}
      <Section title="Timeline" aside="Jobs, changes and problems, newest first">
        <FilterBar set={ONLY_TIME} />
        <AnswerNotes notes={jobs?.notes} />
        <AnswerBox
          noun="timeline"
          answer={{ ...failed, body: timeline, retry: () => Object.values(lists).forEach((each) => each.retry()) }}
          remedy={anyTime}
        >
          {({ entries, olderTo }) => (
            <>
              {entries.length > 0 ? (
                <NodeHistory node={name} entries={entries} />
              ) : (
                <Remark>No job that acts has reached it{isNarrowed ? ' in this time' : ''}.</Remark>
              )}
              {problems!.next && (
                <Remark>It has had more problems than the {LIMITS.problems} that are marked here.</Remark>
              )}
              {olderTo !== undefined && (
                <Remark>
                  <a href={address.with({ to: timeParameter(olderTo) })}>Older entries</a>
                </Remark>
              )}
            </>
          )}
        </AnswerBox>
      </Section>
    </PageLayout>
  );
}
