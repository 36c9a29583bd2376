import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Button, useStyles2 } from '@grafana/ui';
import React, { memo, useMemo, useRef, type ReactElement } from 'react';
import { useDashboard } from '../hooks/use-dashboard.ts';
import { arrange, type Arrangement } from '../model/arrange.ts';
import { contentsOf } from '../model/columns.ts';
import { countByKind } from '../model/outcomes.ts';
import { nodeKey, openRow, viewOfKey, type Progress } from '../model/progress.ts';
import type { ChangeView, ViewState } from '../model/view-state.ts';
import type { PanelOptions } from '../options.ts';
import { FindingsSummary } from './FindingsSummary.tsx';
import { NodeDetail } from './NodeDetail.tsx';
import { NodeList } from './NodeList.tsx';
import { Message, StateEventsHint } from './Notices.tsx';
import { OtherRuns } from './OtherRuns.tsx';
import { OutcomeSummary } from './OutcomeSummary.tsx';
import { RunHeader } from './RunHeader.tsx';
import { RunPicker } from './RunPicker.tsx';
import { RunTimeline } from './RunTimeline.tsx';
import { Steps } from './Steps.tsx';
import { Toolbar } from './Toolbar.tsx';

const NARROW_BELOW = 620;
const SIDE_BY_SIDE_FROM = 900;
const SHORT_BELOW = 320;

interface Props {
  progress: Progress;
  options: Pick<PanelOptions, 'layout' | 'gridAbove' | 'sortBy' | 'showSteps' | 'showFindings'>;
  width: number;
  height: number;
  /** The chosen run's jid. Empty is each node's latest run. */
  chosen: string;
  onChoose: (jid: string) => void;
  /** The host holds this, so that it can keep it in the address. */
  view: ViewState;
  onView: ChangeView;
}

function NoNodes({ progress: { run }, chosen }: Pick<Props, 'progress' | 'chosen'>): ReactElement {
  if (run?.status === 'running') return <Message icon="hourglass" title="This run has not reached any node yet" />;
  if (run) return <Message icon="info-circle" title="This run did not reach any node" />;
  return (
    <Message icon="search" title="No nodes to show">
      {chosen
        ? 'No node has this as its current or last run.'
        : "No run that matches the panel's query has reached a node."}
    </Message>
  );
}

/** The header, the nodes, and the one that is open. */
export const ProgressView = memo(function ProgressView(props: Props): ReactElement {
  const { progress, options, width, height, chosen, onChoose, view, onView } = props;
  const { nodes, run, runs } = progress;
  const { api } = useDashboard();
  const styles = useStyles2(getStyles);
  const main = useRef<HTMLDivElement>(null);
  const { search, kinds, sort } = view;

  const arrangement = useMemo<Arrangement>(
    () => ({ search: search ?? '', kinds: kinds ?? [], sort: sort ?? { key: options.sortBy, reversed: false } }),
    [options.sortBy, search, kinds, sort],
  );
  const shown = useMemo(() => arrange(nodes, arrangement, Date.now()), [nodes, arrangement]);
  const counts = useMemo(() => countByKind(nodes), [nodes]);
  const contents = useMemo(() => contentsOf(nodes, api !== undefined), [nodes, api]);
  const open = useMemo(() => openRow(nodes, view), [nodes, view]);
  const onOpen = (key: string): void => onView(viewOfKey(nodes, key));
  const close = (): void => {
    onView({ node: undefined, master: undefined });
    // The list can take the focus only once it shows again.
    requestAnimationFrame(() =>
      main.current?.querySelector<HTMLElement>('[role=grid]')?.focus({ preventScroll: true }),
    );
  };

  const alone = width < SIDE_BY_SIDE_FROM;
  const mainWidth = open && !alone ? width - Math.min(520, Math.max(380, Math.round(width * 0.35))) : width;
  const narrow = mainWidth < NARROW_BELOW;
  const short = height < SHORT_BELOW;
  const automatic = nodes.length > options.gridAbove ? 'grid' : 'rows';
  const layout = view.layout ?? (options.layout === 'auto' ? automatic : options.layout);
  const listProps = { nodes: shown, width: mainWidth, openKey: open && nodeKey(open), onOpen };
  // The timeline draws the steps itself.
  const showSteps = options.showSteps && !short && (layout !== 'timeline' || nodes.length === 0);
  return (
    <div
      className={styles.view}
      onKeyDown={(event) => {
        if (event.key !== 'Escape' || !open || event.defaultPrevented) return;
        // Grafana's own Escape would leave the panel's view or its editor.
        event.stopPropagation();
        close();
      }}
    >
      <div
        ref={main}
        className={styles.main}
        style={{ width: mainWidth, visibility: open && alone ? 'hidden' : undefined }}
      >
        <RunHeader
          progress={progress}
          narrow={narrow}
          picker={<RunPicker runs={runs} chosen={chosen} onChoose={onChoose} />}
        />
        <div key={run?.jid} className={styles.summary}>
          {options.showFindings && run && <OutcomeSummary run={run} onOpen={onOpen} />}
          {showSteps && run?.steps && run.steps.length > 0 && (
            <Steps steps={run.steps} traceId={run.traceId} width={mainWidth} />
          )}
          {options.showFindings && run && (!short || nodes.length === 0) && (
            <FindingsSummary run={run} folded={narrow ? 1 : 2} onOpen={onOpen} />
          )}
          {!short && <OtherRuns progress={progress} most={narrow ? 2 : 5} onChoose={onChoose} />}
        </div>
        {nodes.length > 0 && (
          <Toolbar
            counts={counts}
            dry={run?.dry === true}
            arrangement={arrangement}
            onArrange={onView}
            layout={layout}
            onLayout={(wanted) => onView({ layout: wanted })}
            narrow={narrow}
          />
        )}
        {shown.length > 0 && layout === 'timeline' ? (
          <RunTimeline {...listProps} jid={run?.jid} zoom={view.zoom} onZoom={(zoom) => onView({ zoom })} />
        ) : shown.length > 0 ? (
          <NodeList
            {...listProps}
            contents={contents}
            asGrid={layout === 'grid'}
            sort={arrangement.sort}
            onSort={(order) => onView({ sort: order })}
          />
        ) : nodes.length > 0 ? (
          <Message icon="search" title="No node matches">
            <Button variant="secondary" size="sm" onClick={() => onView({ search: undefined, kinds: undefined })}>
              Clear search and filters
            </Button>
          </Message>
        ) : (
          <NoNodes progress={progress} chosen={chosen} />
        )}
        <StateEventsHint nodes={nodes} />
      </div>
      {open && (
        <NodeDetail
          row={open}
          level={view.level ?? 'high'}
          onLevel={(level) => onView({ level })}
          alone={alone}
          onChoose={onChoose}
          onClose={close}
        />
      )}
    </div>
  );
});

const getStyles = (theme: GrafanaTheme2) => ({
  view: css({ position: 'relative', display: 'flex', flex: 1, minHeight: 0 }),
  main: css({ display: 'flex', flex: 'none', flexDirection: 'column', gap: theme.spacing(1) }),
  summary: css({
    display: 'grid',
    flex: 'none',
    gridTemplateColumns: '100%',
    gap: theme.spacing(1),
    maxHeight: '45%',
    overflowY: 'auto',
    scrollbarWidth: 'thin',
    '&:empty': { display: 'none' },
  }),
});
