import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import { runPath } from '../../../exporter/src/contract/client.ts';
import type { RunDetail } from '../../../exporter/src/contract/types.ts';
import { runStatusLabel, runTitle } from '../../shared/run-text.ts';
import { useAnswer } from '../hooks/use-answer.ts';
import { timeInZone, useDashboard } from '../hooks/use-dashboard.ts';
import { FindingsSummary } from './FindingsSummary.tsx';
import { RunButton } from './RunButton.tsx';
import { stack, textButton } from './look.ts';
import { OutcomeSummary } from './OutcomeSummary.tsx';
import { StatusIcon } from './StatusIcon.tsx';

/** The summary of a run that left nodes failed or unfinished, where the nodes in view are of several runs. */
export function LastFailure({ jid, folded }: { jid: string; folded: number }): ReactElement | null {
  const style = useStyles2(getStyle);
  const { timeZone } = useDashboard();
  const { body: run } = useAnswer<RunDetail>(runPath(jid), 'steps');
  if (!run) return null;
  return (
    <section aria-label="Last failure" className={style}>
      <p>
        <StatusIcon status={run.status} size={14} decorative /> <RunButton jid={jid}>{runTitle(run)}</RunButton> ·{' '}
        {runStatusLabel(run)} · started {timeInZone(run.startTime, timeZone)}
      </p>
      <OutcomeSummary run={run} />
      <FindingsSummary run={run} folded={folded} />
    </section>
  );
}

const getStyle = (theme: GrafanaTheme2) =>
  css(stack(theme.spacing(0.5)), {
    '> p': { margin: 0, color: theme.colors.text.secondary, overflowWrap: 'anywhere', span: { verticalAlign: -2 } },
    '> p > button': { ...textButton(theme), fontWeight: theme.typography.fontWeightMedium },
  });
