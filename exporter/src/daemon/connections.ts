/** Opens the sources, each where it left off. */
import { BAD_USAGE, Failure } from '../failure.ts';
import { type Micros, SECOND } from '../salt/clock.ts';
import { masterOf, sourceSettingsOf } from '../settings/parts.ts';
import type { Settings } from '../settings/table.ts';
import { openSource } from '../sources/open.ts';
import type { Backfill } from '../sources/source.ts';
import { Connection, jobCacheBeside, type Dependencies } from './connection.ts';

/** How far each master has been read. */
export type Positions = Record<string, Micros | undefined>;

/** A store is written to a while after the times that it gives. */
const STORE_OVERLAP: Micros = 60 * SECOND;

function cacheBackfillAt(path: string | undefined, settings: Settings): Backfill | undefined {
  if (path === undefined) return undefined;
  return async (...args) => {
    const { cacheBackfill } = await import('../sources/job-cache/backfill.ts');
    await cacheBackfill(path, settings.maxEventSize)(...args);
  };
}

/** A connection for each source. None reads yet. */
export async function openConnections(
  settings: Settings,
  saved: Positions,
  around: Dependencies,
): Promise<Connection[]> {
  if (settings.jobCache !== undefined && new Set(settings.source.map(masterOf)).size > 1) {
    const fix = 'Give each master a source of its own instead: --source cache:///path#NAME.';
    throw new Failure('--job-cache is that of one master, and the sources name several', fix, BAD_USAGE);
  }
  const shared = sourceSettingsOf(settings);
  return Promise.all(
    settings.source.map(async (url) => {
      const master = masterOf(url);
      const position = Object.hasOwn(saved, master) ? saved[master] : undefined;
      const since = position === undefined ? shared.since : position - STORE_OVERLAP;
      const source = await openSource(url, { ...shared, since });
      const mend = cacheBackfillAt(settings.jobCache ?? jobCacheBeside(url), settings) ?? source.backfill;
      return new Connection(source, master, mend, position, around);
    }),
  );
}

/** How far each master has been read: as far as the source of it that is furthest behind. */
export function positionsOf(connections: readonly Connection[]): Positions {
  const byMaster = new Map<string, Micros>();
  for (const { master, position } of connections) {
    if (position !== undefined) byMaster.set(master, Math.min(position, byMaster.get(master) ?? Infinity));
  }
  return Object.fromEntries(byMaster);
}
