import { css } from '@emotion/css';
import type { PanelProps } from '@grafana/data';
import { Button, useTheme2 } from '@grafana/ui';
import React, { useMemo, type CSSProperties, type ReactElement } from 'react';
import { ClockContext, useTicks } from '../hooks/use-clock.ts';
import { DashboardContext } from '../hooks/use-dashboard.ts';
import { useProgress } from '../hooks/use-progress.ts';
import { useRunChoice } from '../hooks/use-run-choice.ts';
import { useSourceApi } from '../hooks/use-source-api.ts';
import { useViewState } from '../hooks/use-view-state.ts';
import { stalenessOf } from '../model/staleness.ts';
import { traceLinker } from '../model/trace-links.ts';
import { DEFAULT_OPTIONS, type PanelOptions } from '../options.ts';
import { Message, StaleBanner } from './Notices.tsx';
import { ProgressView } from './ProgressView.tsx';

const frameStyle = css({ display: 'flex', flexDirection: 'column', gap: 8, overflow: 'hidden' });

/** The panel: the nodes' progress, or why there is none to show. */
export function ProgressPanel(props: PanelProps<PanelOptions>): ReactElement {
  const { data, width, height, timeZone, replaceVariables } = props;
  const options = useMemo(() => ({ ...DEFAULT_OPTIONS, ...props.options }), [props.options]);
  const [choice, onChoose] = useRunChoice(options.runVariable, replaceVariables);
  const { progress, frames, error, loading } = useProgress(data, choice);
  const api = useSourceApi(progress?.origin);
  const dashboard = useMemo(
    () => ({ timeZone, traceLink: traceLinker(options, replaceVariables), api }),
    [timeZone, options, replaceVariables, api],
  );
  const now = useTicks();
  const staleness = progress && stalenessOf(progress, error, now);
  const chosen = choice ?? progress?.origin?.query.run ?? '';
  const [view, onView] = useViewState();

  const { colors, components } = useTheme2();
  const surface = props.transparent ? colors.background.canvas : components.panel.background;
  const style = { width, height, '--surface': surface } as CSSProperties;

  const renderContent = (): ReactElement => {
    if (progress && (progress.nodes.length > 0 || progress.runs.length > 0 || progress.run)) {
      return <ProgressView {...{ progress, options, width, height, chosen, onChoose, view, onView }} />;
    }
    if (loading) return <Message title="Loading runs" />;
    if (error !== undefined && !progress) {
      return (
        <Message icon="exclamation-triangle" title="Progress could not be loaded" bad>
          <span>{error}</span>
          {chosen && (
            <Button variant="secondary" size="sm" onClick={() => onChoose('')}>
              Show the latest runs
            </Button>
          )}
        </Message>
      );
    }
    if (!progress && frames.some(({ length }) => length > 0)) {
      return (
        <Message icon="table" title="This data has no nodes in it">
          <span>
            Use a Progress query of the Saltscope data source, the <code>salt_node_info</code> gauge from Prometheus, or
            a table with <code>node</code> and <code>status</code> fields.
          </span>
        </Message>
      );
    }
    return (
      <Message icon="rocket" title="No runs yet">
        <span>
          Nodes show here as soon as a run that matches the query starts, such as{' '}
          <code>salt-run state.orchestrate</code>
        </span>
      </Message>
    );
  };

  return (
    <DashboardContext.Provider value={dashboard}>
      <ClockContext.Provider value={(staleness?.since ?? now) + (progress?.origin?.skewMillis ?? 0)}>
        <div className={frameStyle} style={style} data-stale={staleness?.since !== undefined}>
          {staleness && <StaleBanner staleness={staleness} />}
          {renderContent()}
        </div>
      </ClockContext.Provider>
    </DashboardContext.Provider>
  );
}
