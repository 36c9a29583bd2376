import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Badge, Button, useStyles2, useTheme2 } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';
import { sentTraceId } from '../../../exporter/src/contract/page-links.ts';
import { roughly } from '../../../exporter/src/contract/wording/durations.ts';
import { metadataTexts, plural } from '../../../exporter/src/contract/wording/runs.ts';
import { isStalled } from '../../../exporter/src/contract/wording/outcomes.ts';
import { LATEST_RUNS, runTitle } from '../../shared/run-text.ts';
import { STATUS_LABELS, statusLabel } from '../../shared/statuses.ts';
import { useClock } from '../hooks/use-clock.ts';
import { timeInZone, useDashboard } from '../hooks/use-dashboard.ts';
import type { Progress, ShownRun } from '../model/progress.ts';
import { Elapsed } from './Elapsed.tsx';
import { ELLIPSIS, faint, flexRow, flexWrap, outlined, statusTextColor, WRAPPED } from './look.ts';
import { StatusIcon } from './StatusIcon.tsx';
import { TraceButton } from './TraceButton.tsx';

const MAX_TAGS = 6;
const COMPARE = 'Compare with the last good run';

function TimeLeft({ endTime }: { endTime: number }): ReactElement {
  const left = endTime - useClock();
  const { timeZone } = useDashboard();
  return (
    <span title={`Earlier runs suggest that it ends at ${timeInZone(endTime, timeZone)}`}>
      {left >= 1000 ? `about ${roughly(left)} left` : 'past its expected end'}
    </span>
  );
}

function Facts({ run }: { run: ShownRun }): ReactElement {
  const { timeZone } = useDashboard();
  const pairs = metadataTexts(run);
  const running = run.status === 'running';
  return (
    <>
      {!Number.isNaN(run.startTime) && (
        <span>
          Started {timeInZone(run.startTime, timeZone)}
          {run.user && ` by ${run.user}`}
        </span>
      )}
      {!Number.isNaN(run.startTime) && (running || run.endTime !== null) && (
        <span>
          {!running && 'took '}
          <strong>
            <Elapsed of={run} />
          </strong>
          {running && ' so far'}
        </span>
      )}
      {running && !isStalled(run) && run.expectedEndTime !== null && <TimeLeft endTime={run.expectedEndTime} />}
      <span data-optional style={{ userSelect: 'all' }} title={`The run's jid, on ${run.master}`}>
        {run.jid}
      </span>
      {pairs.slice(0, MAX_TAGS).map((pair) => (
        <code key={pair} title={pair}>
          {pair}
        </code>
      ))}
      {pairs.length > MAX_TAGS && <code title={pairs.slice(MAX_TAGS).join('\n')}>+{pairs.length - MAX_TAGS}</code>}
    </>
  );
}

interface Props {
  progress: Progress;
  picker: ReactNode;
  narrow: boolean;
  comparing: boolean;
  /** Turns the comparison on or off. Undefined where there can be none. */
  onCompare: (() => void) | undefined;
}

/** The run's name, status, times and metadata; or, for several runs, how many there are. */
export function RunHeader({ progress: { run, nodes }, picker, narrow, comparing, onCompare }: Props): ReactElement {
  const theme = useTheme2();
  const styles = useStyles2(getStyles, narrow);
  return (
    <header className={styles.header}>
      <div className={styles.title}>
        {run && <StatusIcon status={run.status} size={20} decorative turns={!isStalled(run)} />}
        <h3>{run ? runTitle(run) : LATEST_RUNS}</h3>
        {run && (
          <span role="status" style={{ color: statusTextColor(theme, run.status) }}>
            {/* Its nodes may all be done while the run goes on, or fails, on the master. */}
            {run.steps ? statusLabel(run) : `Nodes ${STATUS_LABELS[run.status].toLowerCase()}`}
          </span>
        )}
        {run && isStalled(run) && <Badge color="orange" text="Stalled" />}
        {run?.dry && <Badge color="purple" text="Dry run" tooltip="It ran with test=True, and changed nothing." />}
        {run?.gap && <Badge color="orange" text="Gap" tooltip="The exporter missed some of this run's events." />}
      </div>
      <div className={styles.actions}>
        <div>{picker}</div>
        {onCompare && (
          <Button
            variant="secondary"
            icon={comparing ? 'times' : 'exchange-alt'}
            aria-label={COMPARE}
            aria-pressed={comparing}
            title={COMPARE}
            onClick={onCompare}
          >
            Compare
          </Button>
        )}
        {run && <TraceButton traceId={sentTraceId(run)} of="the run" />}
      </div>
      <div className={styles.facts}>
        {run ? (
          <Facts run={run} />
        ) : (
          <span>
            {plural(nodes.length, 'node')} in {plural(new Set(nodes.map((row) => row.run)).size, 'run')}
          </span>
        )}
      </div>
    </header>
  );
}

const getStyles = (theme: GrafanaTheme2, narrow: boolean) => ({
  header: css({
    display: 'grid',
    gridTemplate: narrow
      ? '"title" "facts" "actions" / 100%'
      : '"title actions" "facts facts" / minmax(0, max-content) 1fr',
    gap: theme.spacing(narrow ? 0.5 : 0.25, 2),
  }),
  title: css(flexRow(theme.spacing(1)), {
    gridArea: 'title',
    fontWeight: theme.typography.fontWeightMedium,
    whiteSpace: 'nowrap',
    h3: { ...theme.typography.h4, ...WRAPPED, margin: 0, fontWeight: theme.typography.fontWeightMedium },
  }),
  actions: css({
    gridArea: 'actions',
    display: 'flex',
    alignItems: 'start',
    justifyContent: 'end',
    gap: theme.spacing(1),
    '> [aria-pressed=true]': { borderColor: theme.colors.primary.border },
    '> div': narrow ? { flex: '1 1 140px', minWidth: 0 } : { flex: 'auto', width: 140, maxWidth: 270 },
  }),
  facts: css(flexWrap(theme.spacing(0.25, 0.75)), faint(theme), {
    gridArea: 'facts',
    alignItems: 'center',
    fontVariantNumeric: 'tabular-nums',
    strong: { color: theme.colors.text.primary },
    // The dot goes after, so that no line starts with one.
    [`> span:has(+ span${narrow ? ':not([data-optional])' : ''})::after`]: {
      content: '"·"',
      marginLeft: theme.spacing(0.75),
    },
    '[data-optional]': { display: narrow ? 'none' : undefined },
    code: {
      ...outlined(theme),
      ...ELLIPSIS,
      maxWidth: 240,
      padding: '0 6px',
      background: theme.colors.background.secondary,
      color: theme.colors.text.primary,
      font: 'inherit',
    },
  }),
});
