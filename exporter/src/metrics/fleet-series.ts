/** The gauges that count nodes: by health, key, drift, failing highstate and missed job. */
import type { FleetRow } from '../contract/fleet.ts';
import { DRIFT_KINDS } from '../contract/queries.ts';
import { HEALTHS, KEY_STATES } from '../contract/health.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { MissedJob } from '../fleet/saved.ts';
import type { Scrape } from './exposition.ts';
import { CAPS, type LabelLimits } from './label-limits.ts';
import { SeriesMap } from './series-map.ts';

/** Counts the rows of `saltscope fleet`. Each master has every health and every state of a key, also at 0. */
export function collectHealth(scrape: Scrape, rows: readonly FleetRow[], masters: Iterable<string>): void {
  const counts = new SeriesMap();
  for (const master of masters) {
    for (const health of HEALTHS) counts.of('salt_nodes', { master, health, key: 'accepted' });
    counts.each('salt_nodes', 'key', KEY_STATES.slice(1), { master, health: 'none' });
  }
  for (const { master, health, key } of rows)
    counts.of('salt_nodes', { master, health: health ?? 'none', key: key ?? 'unknown' }).value++;
  counts.collect(scrape);
}

export function collectFleet(scrape: Scrape, fleet: Fleet, missed: readonly MissedJob[], limits: LabelLimits): void {
  const unanswered = new SeriesMap();
  for (const { labels, nodes } of missed) unanswered.of('salt_unanswered_nodes', labels).value += nodes.length;
  unanswered.collect(scrape);
  for (const [master, keys] of fleet.keys.byMaster) scrape.add('salt_nodes_accepted', { master }, keys.accepted);

  const { driftedNodes, recurring = [] } = fleet.drift.counts ?? {};
  for (const [master, nodes] of fleet.nodes.byMaster) {
    let failing = 0;
    for (const node of nodes.values()) if (node.highstate?.succeeded === false) failing++;
    scrape.add('salt_highstate_failing_nodes', { master }, failing);
    if (!driftedNodes) continue;
    for (const kind of DRIFT_KINDS) {
      const drifted = driftedNodes.find((each) => each.master === master && each.kind === kind);
      scrape.add('salt_drifted_nodes', { master, kind }, drifted?.nodes ?? 0);
    }
  }
  if (recurring.length > CAPS.sls) limits.fold('sls');
  for (const { master, sls, state, function: name, nodes } of recurring.slice(0, CAPS.sls)) {
    scrape.add('salt_state_recurring_nodes', { master, sls: sls ?? '', state, function: name }, nodes);
  }
}
