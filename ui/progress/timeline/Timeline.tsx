import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { type ReactElement, useMemo } from 'react';
import { runPath } from '../../../exporter/src/contract/client.ts';
import type { RunTimeline } from '../../../exporter/src/contract/types.ts';
import { CenteredMessage } from '../components/Notices.tsx';
import { faint } from '../components/look.ts';
import { useAnswer } from '../hooks/use-answer.ts';
import { useDashboard } from '../hooks/use-dashboard.ts';
import { Chart, type ChartProps } from './Chart.tsx';
import { fromRows, fromTimeline } from './source.ts';

/**
 * A row for each node, a bar for each step, and time across. It fills the rest of a flex column. `jid` is the run that all
 * of the nodes belong to. Without its timeline, which is fetched only while this shows, each node has one bar.
 */
export function Timeline({ jid, ...props }: ChartProps & { jid: string | undefined }): ReactElement {
  const style = useStyles2(getStyle);
  const { api } = useDashboard();
  const { body: timeline, problem } = useAnswer<RunTimeline>(jid && `${runPath(jid)}/timeline`, 'steps');
  const rows = timeline ? undefined : props.nodes;
  const source = useMemo(() => (timeline ? fromTimeline(timeline) : fromRows(rows!)), [timeline, rows]);
  let why =
    problem && `The ${timeline ? 'bars could not be renewed' : 'steps could not be loaded'}. ${problem.message}`;
  if (!jid) why = 'These nodes are in several runs. Choose one run to see its steps.';
  if (!api) why = 'To see the steps, use the Saltscope data source.';
  if (!timeline && !why) return <CenteredMessage title="Loading the timeline" />;
  if (!source)
    return (
      <CenteredMessage icon="info-circle" title="No node has a start time">
        {why}
      </CenteredMessage>
    );
  return (
    <>
      {why && (
        <div role="note" className={style}>
          {timeline ? why : `Each node has one bar, from its start to its end. ${why}`}
        </div>
      )}
      <Chart {...props} source={source} byClock={!timeline} />
    </>
  );
}

const getStyle = (theme: GrafanaTheme2) => css(faint(theme), { overflowWrap: 'anywhere' });
