import { css, cx } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { IconButton, RadioButtonGroup, useStyles2, useTheme2 } from '@grafana/ui';
import React, { useEffect, useMemo, useRef, type ReactElement } from 'react';
import { runPath } from '../../../exporter/src/contract/client.ts';
import { isBadStatus } from '../../../exporter/src/contract/outcomes.ts';
import type { NodeEvent, NodeResponse, NodeRow } from '../../../exporter/src/contract/types.ts';
import { useAnswer } from '../hooks/use-answer.ts';
import { timeInZone, useDashboard } from '../hooks/use-dashboard.ts';
import { nodeLabel, nodeLook } from '../model/outcomes.ts';
import { nodeNote, statesText, stderrText } from '../model/wording.ts';
import { Elapsed } from './Elapsed.tsx';
import { EventList } from './EventList.tsx';
import { RunButton } from './RunButton.tsx';
import { COLUMN, faint, flexRow, NO_RING, SCROLLS, statusTextColor, textButton, WRAPPED } from './look.ts';
import { NodeMarks } from './NodeMarks.tsx';
import { NoteList } from './Notices.tsx';
import { StatusIcon } from './StatusIcon.tsx';
import { StepBar } from './StepBar.tsx';
import { TraceButton } from './TraceButton.tsx';

const LEVELS = [
  { value: 'high', label: 'High-level', description: 'Steps and custom events' },
  { value: 'low', label: 'Low-level', description: 'Jobs and states' },
] as const;

interface EventsProps {
  row: NodeRow;
  level: NodeEvent['level'];
  state: string | undefined;
  onLevel: (level: NodeEvent['level']) => void;
}

function Events({ row, level, state, onLevel }: EventsProps): ReactElement {
  const styles = useStyles2(getStyles);
  const { api } = useDashboard();
  const path = `${runPath(row.run)}/nodes/${encodeURIComponent(row.node)}`;
  const { body, problem } = useAnswer<NodeResponse>(path, 'events');
  const events = useMemo(() => body?.events.filter((event) => event.level === level) ?? [], [body, level]);
  if (!api) return <p className={styles.faint}>Events and the reason for a failure need the Saltscope data source.</p>;
  return (
    <>
      <div className={styles.line}>
        <h4>Events</h4>
        <RadioButtonGroup aria-label="Level" size="sm" options={[...LEVELS]} value={level} onChange={onLevel} />
      </div>
      <NoteList notes={body?.notes} />
      {events.length > 0 ? (
        <EventList key={`${row.run}/${row.node}/${level}`} events={events} state={state} traceId={row.traceId} />
      ) : (
        <p className={styles.faint}>
          {problem?.message ?? (body ? 'Nothing has happened on this node at this level.' : 'Loading events')}
        </p>
      )}
    </>
  );
}

interface Props extends EventsProps {
  /** It replaces the list, so it takes the keyboard focus. */
  alone: boolean;
  onClose: () => void;
}

/** One node: its status, why it failed, and its events. */
export function NodeDetail({ alone, onClose, ...props }: Props): ReactElement {
  const { row } = props;
  const theme = useTheme2();
  const styles = useStyles2(getStyles);
  const { timeZone, nodeLink } = useDashboard();
  const pane = useRef<HTMLElement>(null);
  useEffect(() => {
    if (alone) pane.current!.focus({ preventScroll: true });
    // The page may have been scrolled to a row far below the top of the pane.
    pane.current!.firstElementChild!.scrollIntoView({ block: 'nearest' });
  }, [alone]);
  const facts = {
    Step: row.step,
    States: [statesText(row), row.lastState && `last: ${row.lastState}`].filter(Boolean).join(', '),
    Started: row.startTime !== null && (
      <>
        {timeInZone(row.startTime, timeZone)}, {row.endTime === null ? 'for' : 'took'} <Elapsed of={row} />
      </>
    ),
    Run: row.run && <RunButton jid={row.run}>{row.orchestration || row.run}</RunButton>,
    History: nodeLink && <a href={nodeLink(row.node)}>Its health and timeline</a>,
  };
  const stderr = stderrText(row);
  const note = nodeNote({ ...row, event: null }) || row.reason;
  return (
    <aside
      ref={pane}
      tabIndex={-1}
      aria-label={`Node ${row.node}`}
      className={cx(styles.pane, !alone && styles.beside)}
    >
      <div className={styles.line}>
        <StatusIcon status={nodeLook(row)} expected={row.expected} size={20} decorative />
        <h3>{row.node}</h3>
        <span style={{ flex: '1 0 auto', color: statusTextColor(theme, nodeLook(row)) }}>{nodeLabel(row)}</span>
        <TraceButton traceId={row.traceId} spanId={row.spanId} of={row.node} />
        <IconButton name="times" size="lg" aria-label="Close" onClick={onClose} />
      </div>
      <StepBar row={row} />
      <NodeMarks row={row} />
      {note && (
        <pre tabIndex={0} className={cx(styles.note, isBadStatus(row.status) && styles.failure)}>
          {note}
          {stderr && `\n\n${stderr}`}
        </pre>
      )}
      <dl className={styles.facts}>
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <React.Fragment key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </React.Fragment>
            ),
        )}
      </dl>
      <Events {...props} />
    </aside>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  pane: css(COLUMN, SCROLLS, NO_RING, {
    position: 'absolute',
    inset: 0,
    gap: theme.spacing(1.25),
    '> *': { flexShrink: 0 },
  }),
  beside: css({
    position: 'static',
    flex: 1,
    minWidth: 0,
    marginLeft: theme.spacing(1.5),
    paddingLeft: theme.spacing(1.5),
    borderLeft: `1px solid ${theme.colors.border.weak}`,
  }),
  line: css(flexRow(theme.spacing(1)), {
    scrollMarginTop: theme.spacing(16),
    fontWeight: theme.typography.fontWeightMedium,
    h3: { ...theme.typography.h4, ...WRAPPED, margin: 0, fontWeight: 'inherit' },
    h4: { ...theme.typography.body, flex: 1, margin: 0, fontWeight: 'inherit' },
  }),
  note: css({
    maxHeight: '30%',
    margin: 0,
    padding: theme.spacing(1),
    border: 0,
    borderRadius: theme.shape.radius.default,
    background: theme.colors.background.secondary,
    fontFamily: 'inherit',
    overflowY: 'auto',
    overflowWrap: 'anywhere',
    whiteSpace: 'pre-wrap',
    wordBreak: 'normal',
  }),
  failure: css({
    border: `1px solid ${theme.colors.error.borderTransparent}`,
    background: theme.colors.error.transparent,
    fontFamily: theme.typography.fontFamilyMonospace,
  }),
  facts: css({
    display: 'grid',
    gridTemplateColumns: '54px minmax(0, 1fr)',
    gap: theme.spacing(0.25, 1),
    margin: 0,
    fontSize: theme.typography.bodySmall.fontSize,
    'dt, dd': { lineHeight: '18px', overflowWrap: 'anywhere' },
    dt: { color: theme.colors.text.secondary, fontWeight: 'normal' },
    'button, a': textButton(theme),
  }),
  faint: css(faint(theme)),
});
