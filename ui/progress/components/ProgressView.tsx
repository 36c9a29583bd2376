import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { memo, useMemo, type ReactElement } from 'react';
import { sentTraceId } from '../../../exporter/src/contract/page-links.ts';
import { useDashboard } from '../hooks/use-dashboard.ts';
import { useEscapeOutside } from '../hooks/use-escape.ts';
import { useFocusReturn } from '../hooks/use-focus-return.ts';
import { ViewActionsContext } from '../hooks/use-view-actions.ts';
import { lastFailedRun, nodeKey, openRow, viewOfKey, type Progress } from '../model/progress.ts';
import type { ChangeView, ViewState } from '../model/view-state.ts';
import type { ViewOptions } from '../view-options.ts';
import { Comparison } from './Comparison.tsx';
import { FindingsSummary } from './FindingsSummary.tsx';
import { LastFailure } from './LastFailure.tsx';
import { NodeDetail } from './NodeDetail.tsx';
import { Nodes } from './Nodes.tsx';
import { NoNodes } from './NoNodes.tsx';
import { OtherRuns } from './OtherRuns.tsx';
import { OutcomeSummary } from './OutcomeSummary.tsx';
import { RunHeader } from './RunHeader.tsx';
import { RunPicker } from './RunPicker.tsx';
import { StepList } from './StepList.tsx';
import { COLUMN, SCROLLS, stack } from './look.ts';

const NARROW_BELOW = 620;
const SIDE_BY_SIDE_FROM = 900;
const SHORT_BELOW = 320;

interface Props {
  progress: Progress;
  options: ViewOptions;
  width: number;
  height: number;
  /** The chosen run's jid. Empty is each node's latest run. */
  chosen: string;
  onChoose: (jid: string) => void;
  /** The host holds this, so that it can keep it in the address. */
  view: ViewState;
  onView: ChangeView;
}

/** The header, the summary, the nodes or the comparison, and the node that is open. */
export const ProgressView = memo(function ProgressView(props: Props): ReactElement {
  const { progress, options, width, height, chosen, view, onView } = props;
  const { nodes, run, runs } = progress;
  const { api } = useDashboard();
  const styles = useStyles2(getStyles);
  const refs = useFocusReturn();
  const open = useMemo(() => openRow(nodes, view), [nodes, view]);
  const close = (): void => onView({ node: undefined, master: undefined, state: undefined });
  useEscapeOutside(refs.view, open && close);
  // The run that is chosen already keeps its zoom and its filters.
  const onChoose = (jid: string): void => (jid === chosen ? close() : props.onChoose(jid));

  const alone = width < SIDE_BY_SIDE_FROM;
  const mainWidth = open && !alone ? width - Math.min(520, Math.max(380, Math.round(width * 0.35))) : width;
  const narrow = mainWidth < NARROW_BELOW;
  const short = height < SHORT_BELOW;
  const automatic = nodes.length > options.gridAbove ? 'grid' : 'rows';
  const layout = view.layout ?? (options.layout === 'auto' ? automatic : options.layout);
  // The timeline shows a node's steps already, so there it opens with its states.
  const onOpen = (key: string): void =>
    onView({ ...viewOfKey(nodes, key), ...(layout === 'timeline' && !open && { level: 'low' }) });
  const canCompare = api !== undefined && run !== undefined && run.status !== 'running';
  const comparing = canCompare && view.compare === true;
  // The timeline draws the steps itself.
  const showSteps = options.showSteps && !short && (layout !== 'timeline' || nodes.length === 0);
  const folded = narrow ? 1 : 2;
  const wantsFailure = options.showFindings && api !== undefined && !run && !short;
  const failedJid = useMemo(() => (wantsFailure ? lastFailedRun(progress) : undefined), [wantsFailure, progress]);
  const content = (
    <div
      ref={refs.view}
      className={styles.view}
      onKeyDown={(event) => {
        if (event.key !== 'Escape' || !open || event.defaultPrevented) return;
        // Grafana's own Escape would leave the panel's view or its editor.
        event.stopPropagation();
        close();
      }}
    >
      <div
        ref={refs.main}
        className={styles.main}
        style={{
          width: mainWidth,
          overflow: layout === 'timeline' ? 'hidden auto' : undefined,
          visibility: open && alone ? 'hidden' : undefined,
        }}
      >
        <RunHeader
          progress={progress}
          narrow={narrow}
          picker={<RunPicker runs={runs} chosen={chosen} />}
          comparing={comparing}
          onCompare={canCompare ? () => onView({ compare: comparing ? undefined : true }) : undefined}
        />
        {comparing ? (
          <Comparison run={run} />
        ) : (
          <>
            <div key={run?.jid ?? failedJid} className={styles.summary}>
              {failedJid && <LastFailure jid={failedJid} folded={folded} />}
              {options.showFindings && run && !(short && layout === 'timeline') && <OutcomeSummary run={run} />}
              {showSteps && run?.steps && run.steps.length > 0 && (
                <StepList steps={run.steps} traceId={sentTraceId(run)} width={mainWidth} />
              )}
              {options.showFindings && run && (!short || nodes.length === 0) && (
                <FindingsSummary run={run} folded={folded} />
              )}
              {!short && <OtherRuns progress={progress} besides={run?.jid ?? failedJid} most={narrow ? 2 : 5} />}
            </div>
            {nodes.length > 0 ? (
              <Nodes {...{ progress, layout, view, onView, narrow }} sortBy={options.sortBy} width={mainWidth} />
            ) : (
              <NoNodes run={run} chosen={chosen} />
            )}
          </>
        )}
      </div>
      {open && (
        <NodeDetail
          row={open}
          level={view.level ?? 'high'}
          state={view.state}
          onLevel={(level) => onView({ level })}
          alone={alone}
          onClose={close}
        />
      )}
    </div>
  );
  const actions = { openKey: open && nodeKey(open), onOpen, onChoose };
  return <ViewActionsContext.Provider value={actions}>{content}</ViewActionsContext.Provider>;
});

const getStyles = (theme: GrafanaTheme2) => ({
  view: css({ position: 'relative', display: 'flex', flex: 1, minHeight: 0 }),
  main: css(COLUMN, { flex: 'none', gap: theme.spacing(1), scrollbarWidth: 'thin' }),
  summary: css(stack(theme.spacing(1)), SCROLLS, { flex: 'none', maxHeight: '45%', '&:empty': { display: 'none' } }),
});
