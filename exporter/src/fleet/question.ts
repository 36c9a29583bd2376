/** The question `fleet`. */
import { noted } from '../contract/codes.ts';
import type { FleetAnswer, FleetRow } from '../contract/fleet.ts';
import { groupBy, recordFrom } from '../contract/lists.ts';
import { globMatcher } from '../contract/matching.ts';
import { HEALTHS, KEY_STATES } from '../contract/health.ts';
import type { ValidQuery } from '../contract/questions/table.ts';
import { Page } from '../history/paging.ts';

/** A key that waits needs somebody, so it comes before the nodes that are well. */
const ORDER: unknown[] = [...HEALTHS.slice(0, -1), 'pending', 'denied', 'ok', 'rejected'];
/** A window that ends "now" ends a little before it is answered. */
const PRESENT_MILLIS = 300_000;

const namesOf = (rows: FleetRow[]): Record<string, string[]> =>
  Object.fromEntries(
    [...groupBy(rows, (row) => row.health ?? row.key!)].map(([by, own]) => [by, own.map(({ node }) => node)]),
  );

/** One page of these rows. It leaves the filters on nodes and jobs to its caller. Throws `QueryError` for a bad cursor. */
export function answerFleet(all: readonly FleetRow[], query: ValidQuery<'fleet'>, nowMillis: number): FleetAnswer {
  const page = new Page<[number, string]>('fleet', [0, ''], query);
  const [isMaster, isHealth, isKey] = [query.master, query.health, query.key].map(globMatcher);
  const { from, to = Infinity } = query;
  const chosen = all.filter(
    ({ master, lastSeen }) => isMaster!(master) && (from === undefined || (lastSeen ?? -1) >= from),
  );
  const [healthCounts, keyCounts] = [recordFrom(HEALTHS, () => 0), recordFrom(KEY_STATES, () => 0)];
  for (const { health, key } of chosen) {
    if (health) healthCounts[health]++;
    if (key) keyCounts[key]++;
  }
  const { rows, next } = page.sortAndTake(
    chosen
      .filter(({ health, key }) => isHealth!(health) && isKey!(key))
      .map((row) => ({ row, key: [ORDER.indexOf(row.health ?? row.key), row.node] })),
  );
  const text = 'This is the fleet as it is now: its past is not kept.';
  const notes = to < nowMillis - PRESENT_MILLIS ? noted({ code: 'present_only', text }) : noted();
  const names = query.include && namesOf(chosen);
  return { nodes: rows, nodeCount: chosen.length, healthCounts, keyCounts, names, next, keptSince: null, ...notes };
}
