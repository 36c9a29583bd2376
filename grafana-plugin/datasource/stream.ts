import type { DataFrame, DataQueryResponse, LoadingState } from '@grafana/data';
import { defer, EMPTY, filter, repeat, type Observable } from 'rxjs';
import type { NodeRow } from '../shared/api.ts';
import { toFrame, toResponseFrame, type Origin, type Table } from '../shared/frames.ts';
import { isLive } from '../shared/query.ts';
import { sameSnapshot, type Snapshot } from './snapshot.ts';

/** What `streamQuery` polls, and how. */
export interface StreamOptions extends Pick<Origin, 'datasource' | 'query'> {
  poll: () => Promise<Snapshot>;
  pollMillis: number;
  skewMillis: () => number;
  /** True while the page is hidden, as in a background tab. */
  paused: () => boolean;
}

function framesOf(nodes: DataFrame | undefined, snapshot: Snapshot, origin: Origin): DataFrame[] {
  const { runs, run, events, timeline, compare } = snapshot;
  return [
    nodes,
    runs && toFrame('runs', runs.runs),
    run && toFrame('run', [run]),
    events && toFrame('events', events.events),
    timeline && toResponseFrame('timeline', timeline),
    compare && toResponseFrame('compare', compare),
  ]
    .filter((frame) => frame !== undefined)
    .map((frame) => ({ ...frame, refId: origin.query.refId, meta: { custom: { saltscope: origin } } }));
}

/**
 * Polls, and emits when the response or the error has changed. A failure is a response like any other, with the last
 * frames marked as stale, because an error in the stream would end it.
 */
export function streamQuery(options: StreamOptions): Observable<DataQueryResponse> {
  const { datasource, query, poll, pollMillis, skewMillis, paused } = options;
  const { refId } = query;
  const live = isLive(query);
  return defer(() => {
    let last: Snapshot | undefined;
    let nodes: Table<NodeRow> | undefined;
    let lastResponseTime = 0;
    let failure: string | undefined;

    const pollOnce = async (): Promise<DataQueryResponse | undefined> => {
      const before = { last, failure };
      try {
        last = await poll();
        lastResponseTime = Date.now();
        failure = undefined;
      } catch (error) {
        failure = (error as Error).message;
      }
      const isUnchanged = before.last && last ? sameSnapshot(before.last, last) : before.last === last;
      if (isUnchanged && before.failure === failure) return undefined;
      const origin: Origin = {
        datasource,
        query,
        staleSince: failure === undefined ? null : lastResponseTime,
        skewMillis: skewMillis(),
        disconnected: last?.status?.sources.filter(({ connected }) => !connected) ?? [],
      };
      nodes = last?.nodes && { rows: last.nodes.nodes, frame: toFrame('nodes', last.nodes.nodes, nodes) };
      const data = last ? framesOf(nodes?.frame, last, origin) : [];
      if (failure === undefined) return { key: refId, data, state: (live ? 'Streaming' : 'Done') as LoadingState };
      const error = { refId, message: failure };
      return { key: refId, data, state: 'Error' as LoadingState, error, errors: [error] };
    };

    return defer(() => (last && paused() ? EMPTY : pollOnce())).pipe(
      repeat(live ? { delay: pollMillis } : 1),
      filter((response) => response !== undefined),
    );
  });
}
