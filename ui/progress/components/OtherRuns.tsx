import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import { runStatusLabel, runTitle } from '../../shared/run-text.ts';
import { STATUS_LABELS } from '../../shared/statuses.ts';
import { useViewActions } from '../hooks/use-view-actions.ts';
import { notableRuns, type Progress } from '../model/progress.ts';
import { Elapsed } from './Elapsed.tsx';
import { chip, faint, flexWrap } from './look.ts';
import { Some } from './Some.tsx';
import { StatusIcon } from './StatusIcon.tsx';

interface Props {
  progress: Progress;
  /** The run whose summary shows. */
  besides: string | undefined;
  most: number;
}

/** Shortcuts to the runs that need attention, other than the one in the header. */
export function OtherRuns({ progress, besides, most }: Props): ReactElement | null {
  const { onChoose } = useViewActions();
  const style = useStyles2(getStyle);
  const runs = notableRuns(progress).filter(({ jid }) => jid !== besides);
  if (runs.length === 0) return null;
  return (
    <div role="group" aria-label="Runs to look at" className={style}>
      {besides && 'Other runs'}
      <Some key={most} items={runs} first={most} separator="">
        {(run) => (
          <button type="button" title={run.reason ?? 'Show this run'} onClick={() => onChoose(run.jid)}>
            <StatusIcon status={run.status} size={14} />
            <span>{runTitle(run)}</span>
            <small>
              {runStatusLabel(run) !== STATUS_LABELS[run.status] && `${runStatusLabel(run)} · `}
              <Elapsed of={run} />
            </small>
          </button>
        )}
      </Some>
    </div>
  );
}

const getStyle = (theme: GrafanaTheme2) =>
  css(flexWrap(theme.spacing(0.5, 0.75)), faint(theme), {
    alignItems: 'center',
    // The end of a title is the node, which tells runs of one name apart.
    button: {
      ...chip(theme),
      height: 'auto',
      minHeight: 24,
      textAlign: 'left',
      whiteSpace: 'normal',
      overflowWrap: 'anywhere',
    },
    'button[aria-expanded]': { paddingLeft: 8 },
    small: { flex: 'none', color: theme.colors.text.secondary, font: 'inherit' },
  });
