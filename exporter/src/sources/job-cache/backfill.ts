import { DEFAULT_MAX_FRAME_BYTES } from '../../salt/frames.ts';
import type { Backfill } from '../source.ts';
import { sendPlanned, inOrder, planGap } from '../stored/timeline.ts';
import { CacheFolder } from './folder.ts';

/** Backfills a gap from the master's job cache. It rejects with `SourceError` if the folder cannot be read. */
export function cacheBackfill(path: string, maxEventBytes = DEFAULT_MAX_FRAME_BYTES): Backfill {
  return async (gap, sink, signal) => {
    const folder = new CacheFolder(path, maxEventBytes, (error) => sink.badEvent(error));
    await sendPlanned(inOrder(await planGap(await folder.list(), gap, { signal })), sink, { signal });
  };
}
