import React, { useMemo, type ReactElement } from 'react';
import { useDashboard } from '../hooks/use-dashboard.ts';
import { arrange, type Arrangement } from '../model/arrange.ts';
import { contentsOf } from '../model/columns.ts';
import { countByKind } from '../model/outcomes.ts';
import { type Progress, soleRun } from '../model/progress.ts';
import type { ChangeView, ViewState } from '../model/view-state.ts';
import { Timeline } from '../timeline/Timeline.tsx';
import type { NodeLayout, NodeSortKey } from '../view-options.ts';
import { NodeGrid } from './NodeGrid.tsx';
import { NoMatch } from './NoNodes.tsx';
import { StateEventsHint } from './Notices.tsx';
import { Toolbar } from './Toolbar.tsx';

interface Props {
  progress: Progress;
  layout: NodeLayout;
  /** The order, unless `view` has one. */
  sortBy: NodeSortKey;
  view: ViewState;
  onView: ChangeView;
  width: number;
  narrow: boolean;
}

/** The toolbar, and the nodes that it leaves, in one of the layouts. */
export function Nodes({ progress, layout, sortBy, view, onView, narrow, width }: Props): ReactElement {
  const { nodes, run } = progress;
  const { search, kinds, sort, zoom } = view;
  const { api } = useDashboard();
  const arrangement = useMemo<Arrangement>(
    () => ({ search: search ?? '', kinds: kinds ?? [], sort: sort ?? { key: sortBy, reversed: false } }),
    [sortBy, search, kinds, sort],
  );
  const shown = useMemo(() => arrange(nodes, arrangement, Date.now()), [nodes, arrangement]);
  const counts = useMemo(() => countByKind(nodes), [nodes]);
  const contents = useMemo(() => contentsOf(nodes, api !== undefined), [nodes, api]);
  return (
    <>
      <Toolbar
        counts={counts}
        dry={run?.dry === true}
        arrangement={arrangement}
        onArrange={onView}
        layout={layout}
        onLayout={(wanted) => onView({ layout: wanted })}
        narrow={narrow}
      />
      {shown.length === 0 ? (
        <NoMatch searching={Boolean(search)} onClear={() => onView({ search: undefined, kinds: undefined })} />
      ) : layout === 'timeline' ? (
        <Timeline
          width={width}
          nodes={shown}
          jid={run?.jid ?? soleRun(shown)}
          zoom={zoom}
          onZoom={(to) => onView({ zoom: to })}
        />
      ) : (
        <NodeGrid
          width={width}
          nodes={shown}
          contents={contents}
          asGrid={layout === 'grid'}
          sort={arrangement.sort}
          onSort={(order) => onView({ sort: order })}
        />
      )}
      <StateEventsHint nodes={nodes} />
    </>
  );
}
