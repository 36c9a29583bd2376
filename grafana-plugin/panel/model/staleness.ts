import type { FramedProgress } from './progress.ts';

const OLD_SAMPLE_MILLIS = 60_000;

/** Why the panel's data may be stale. */
export interface Staleness {
  /** When it was last known to be true, by the browser's clock. */
  since: number | undefined;
  cause: string;
}

/** Checks whether the data is stale, given its query's error. Undefined while it is current. */
export function stalenessOf(progress: FramedProgress, error: string | undefined, now: number): Staleness | undefined {
  const { origin, sampledTime, nodes } = progress;
  if (error !== undefined) return { since: origin?.staleSince ?? (sampledTime || undefined), cause: error };
  if (origin?.disconnected.length) {
    const masters = origin.disconnected.map(({ master, error: why }) => (why ? `${master} (${why})` : master));
    return { since: undefined, cause: `The exporter is not connected to the Salt master ${masters.join(', ')}.` };
  }
  const isOld = sampledTime && now - sampledTime > OLD_SAMPLE_MILLIS;
  if (isOld && nodes.some(({ status }) => status === 'running' || status === 'waiting')) {
    return { since: sampledTime, cause: 'To follow the run, end the time range at now and turn on auto refresh.' };
  }
  return undefined;
}
