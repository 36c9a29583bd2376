import { css } from '@emotion/css';
import type { GrafanaTheme2, IconName } from '@grafana/data';
import { Button, Icon, IconButton, useStyles2, useTheme2 } from '@grafana/ui';
import React, { useEffect, useState, type ReactElement, type ReactNode } from 'react';
import type { NodeRow, Note } from '../../../exporter/src/contract/types.ts';
import { timeInZone, useDashboard } from '../hooks/use-dashboard.ts';
import type { Staleness } from '../model/stale-text.ts';
import { StatusIcon } from './StatusIcon.tsx';
import { COLUMN, faint, flexRow, outlined } from './look.ts';

// A node is also silent during its first state, so the hint waits a moment.
const HINT_AFTER_MILLIS = 5000;

interface MessageProps {
  /** None while it loads. */
  icon?: IconName;
  title: string;
  bad?: boolean;
  children?: ReactNode;
}

/** Shown instead of the node list when it is empty. */
export function CenteredMessage({ icon, title, bad, children }: MessageProps): ReactElement {
  const styles = useStyles2(getStyles);
  const { colors } = useTheme2();
  return (
    <div role={bad ? 'alert' : 'status'} className={styles.message}>
      {icon ? (
        <Icon name={icon} size="xxl" style={bad ? { color: colors.error.text } : undefined} />
      ) : (
        <StatusIcon status="running" size={28} decorative turns />
      )}
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** A `CenteredMessage` for a request that failed. `remedy` stands in for "Try again". */
export function RequestFailed(props: {
  title: string;
  of: Error;
  retry: () => void;
  remedy?: ReactNode;
}): ReactElement {
  return (
    <CenteredMessage icon="exclamation-triangle" title={props.title} bad>
      <span>{props.of.message}</span>
      {props.remedy || (
        <Button variant="secondary" onClick={props.retry}>
          Try again
        </Button>
      )}
    </CenteredMessage>
  );
}

/** Warns that the data may be stale, and says why. */
export function StaleBanner({ staleness: { since, cause } }: { staleness: Staleness }): ReactElement {
  const styles = useStyles2(getStyles);
  const { timeZone } = useDashboard();
  return (
    <div role="alert" className={styles.stale}>
      <Icon name="exclamation-triangle" />
      <span>
        <strong>{since === undefined ? 'May be out of date.' : `As of ${timeInZone(since, timeZone)}.`}</strong> {cause}
      </span>
    </div>
  );
}

/** What an answer lacks, if anything. */
export function NoteList({ notes = [] }: { notes: Note[] | undefined }): ReactElement | null {
  const styles = useStyles2(getStyles);
  if (notes.length === 0) return null;
  return (
    <p role="note" className={styles.note}>
      <Icon name="info-circle" size="sm" /> {notes.map(({ text }) => text).join(' ')}
    </p>
  );
}

/** Says how to get progress by state, unless a running node has shown that the master already sends it. */
export function StateEventsHint({ nodes }: { nodes: NodeRow[] }): ReactElement | null {
  const styles = useStyles2(getStyles);
  const [hint, setHint] = useState<'pending' | 'shown' | 'needless'>('pending');
  const silent = nodes.some((row) => row.silent);
  if (hint !== 'needless' && nodes.some((row) => row.status === 'running' && row.lastState)) setHint('needless');
  useEffect(() => {
    if (!silent || hint !== 'pending') return undefined;
    const timer = setTimeout(() => setHint('shown'), HINT_AFTER_MILLIS);
    return () => clearTimeout(timer);
  }, [silent, hint]);
  if (hint !== 'shown') return null;
  return (
    <div role="note" className={styles.hint}>
      <Icon name="info-circle" size="sm" />
      <span>
        Salt has sent no per-state events, so progress moves by step. For more, set <code>state_events: True</code> on
        the master.
      </span>
      <IconButton name="times" size="sm" aria-label="Dismiss the hint" onClick={() => setHint('needless')} />
    </div>
  );
}

function getStyles(theme: GrafanaTheme2) {
  const line = css(flexRow(theme.spacing(1)), {
    fontSize: theme.typography.bodySmall.fontSize,
    span: { flex: 1, minWidth: 0, overflowWrap: 'anywhere' },
  });
  return {
    message: css(COLUMN, {
      flex: 1,
      alignItems: 'center',
      justifyContent: 'safe center',
      gap: theme.spacing(1),
      minHeight: 0,
      padding: theme.spacing(1, 2),
      color: theme.colors.text.secondary,
      overflow: 'auto',
      overflowWrap: 'anywhere',
      textAlign: 'center',
      strong: { ...theme.typography.h5, color: theme.colors.text.primary },
    }),
    stale: css(line, outlined(theme, theme.colors.warning.borderTransparent), {
      padding: theme.spacing(0.75, 1),
      background: theme.colors.warning.transparent,
      svg: { color: theme.colors.warning.text },
    }),
    note: css(faint(theme), { margin: 0 }),
    hint: css(line, { color: theme.colors.text.secondary }),
  };
}
