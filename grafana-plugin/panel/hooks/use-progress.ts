import { LoadingState, type PanelData } from '@grafana/data';
import { useEffect, useMemo, useRef } from 'react';
import { originOf } from '../../shared/frames.ts';
import { readProgress, type FramedProgress } from '../model/progress.ts';
import { useOwnQuery, type Feed } from './use-own-query.ts';

/** The chosen run's progress: from the panel's data where that holds it, and else from a query of the panel's own. */
export function useProgress(
  data: PanelData,
  chosen: string | undefined,
): Feed & { progress: FramedProgress | undefined } {
  const origin = data.series.map(originOf).find(Boolean);
  const elsewhere = origin && chosen !== undefined && chosen !== (origin.query.run ?? '');
  const own = useOwnQuery(
    elsewhere ? { ...origin, query: { ...origin.query, run: chosen } } : undefined,
    data.timeRange,
  );
  const failed = data.state === LoadingState.Error;
  const feed = own ?? {
    frames: data.series,
    error: failed ? ((data.errors?.[0] ?? data.error)?.message ?? 'The query failed.') : undefined,
    loading: data.state === LoadingState.Loading || data.state === LoadingState.NotStarted,
  };
  const last = useRef<FramedProgress>(undefined);
  // As with Grafana's own queries, the last result stays until the next one arrives.
  const isWaiting = own?.loading;
  const progress = useMemo(
    () => (isWaiting ? last.current : readProgress(feed.frames, chosen, last.current)),
    [feed.frames, chosen, isWaiting],
  );
  useEffect(() => void (last.current = progress), [progress]);
  return { ...feed, progress };
}
