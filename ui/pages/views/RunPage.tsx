import React, { useEffect, useMemo, type ReactElement } from 'react';
import { runPath } from '../../../exporter/src/contract/client.ts';
import { CenteredMessage } from '../../progress/components/Notices.tsx';
import type {
  NodesResponse,
  RunDetail,
  RunResponse,
  RunsResponse,
  RunTimeline,
} from '../../../exporter/src/contract/types.ts';
import { LATEST_RUNS, runStatusLabel, runTitle } from '../../shared/run-text.ts';
import { AnswerBox } from '../components/AnswerBox.tsx';
import { DeadEnd, AnswerNotes, PageLayout } from '../components/PageLayout.tsx';
import { ProgressBox } from '../components/ProgressBox.tsx';
import { RunLinks } from '../components/RunLinks.tsx';
import { API } from '../exporter.ts';
import { currentAddress, navigate, useAddress } from '../hooks/use-address.ts';
import { useAnswer } from '../../progress/hooks/use-answer.ts';
import { runHref, withParameters } from '../model/routes.ts';
import { NO_RUNS } from './RunsPage.tsx';

/** A finished run still changes when a node returns late. */
const FINISHED_REFRESH_MILLIS = 5000;

/** The choices of the run picker. */
const useRecentRuns = (): RunsResponse | undefined =>
  useAnswer<RunsResponse>('runs', 'runs', FINISHED_REFRESH_MILLIS).body;

/** One run. `name` is any of its ids, or `last`. */
export function RunPage({ name: id }: { name: string }): ReactElement {
  const refreshOf = (run?: RunDetail): number => (run?.endTime ? FINISHED_REFRESH_MILLIS : API.pollMillis);
  const detail = useAnswer<RunResponse>(runPath(id), 'steps', refreshOf);
  const run = detail.body;
  const rows = useAnswer<NodesResponse>(withParameters('nodes', { run: id }), 'nodes', refreshOf(run));
  const [nodes, recent] = [rows.body?.nodes, useRecentRuns()?.runs];
  const progress = useMemo(() => {
    if (!run || !nodes) return undefined;
    const runs = recent?.some(({ jid }) => jid === run.jid) ? recent : [...(recent ?? []), run];
    return { run, nodes, runs };
  }, [run, nodes, recent]);

  // The timeline would only ask for its bars once the rows are drawn.
  const awaitsTimeline = useAddress().search.get('layout') === 'timeline' && run && !progress;
  useAnswer<RunTimeline>(awaitsTimeline ? `${runPath(run.jid)}/timeline` : undefined, 'steps');
  // The rows may have been read just before the run ended.
  useEffect(() => void (run?.endTime && nodes && rows.retry()), [run?.endTime]);
  // A link that is copied from here has to keep meaning this run.
  useEffect(() => {
    if (id !== 'last' || !run || detail.isFromCache) return;
    navigate(withParameters(runHref(run.jid), {}, currentAddress().search), { replace: true });
  }, [id, run, detail.isFromCache]);

  if (!progress && detail.problem?.code === 'not_found') {
    return (
      <DeadEnd title="Run not found" icon="search">
        {detail.problem.message}
      </DeadEnd>
    );
  }
  const retry = (): void => [detail, rows].forEach((each) => each.retry());
  const failed = detail.problem ? detail : rows;
  return (
    <PageLayout title={run ? `${runStatusLabel(run)}: ${runTitle(run)} ${run.jid}` : `Run ${id}`} bare>
      {run && <RunLinks run={run} />}
      <AnswerNotes notes={run?.notes} />
      <AnswerBox noun="run" answer={{ ...failed, body: progress, retry }} fills>
        {(shown) => <ProgressBox progress={shown} chosen={shown.run.jid} />}
      </AnswerBox>
    </PageLayout>
  );
}

/** Every node, with its current or last run. */
export function LatestPage(): ReactElement {
  const rows = useAnswer<NodesResponse>('nodes', 'nodes', API.pollMillis);
  const [nodes, runs] = [rows.body?.nodes, useRecentRuns()?.runs];
  const progress = useMemo(() => nodes && { nodes, runs: runs ?? [], run: undefined }, [nodes, runs]);
  return (
    <PageLayout title={LATEST_RUNS} bare>
      <AnswerBox noun="nodes" answer={{ ...rows, body: progress }} fills>
        {(shown) =>
          shown.nodes.length > 0 ? (
            <ProgressBox progress={shown} chosen="" />
          ) : (
            <CenteredMessage icon={NO_RUNS.icon} title="No run has reached a node yet">
              <span>{NO_RUNS.text}</span>
            </CenteredMessage>
          )
        }
      </AnswerBox>
    </PageLayout>
  );
}
