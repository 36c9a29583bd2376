/** Decides each node's health, for the question, the SQL view and the metrics alike. */
import type { FleetRow } from '../contract/fleet.ts';
import type { NodeHealth } from '../contract/health.ts';
import { toMillis } from '../progress/node-rows.ts';
import type { Drift } from './drift.ts';
import type { Keys } from './keys.ts';
import type { KnownNodes, Node } from './known-nodes.ts';
import type { Listening } from './listening.ts';
import type { SavedKey } from './saved.ts';

/** The thresholds of `SaltHighstateStopped`. */
const OVERDUE = { missed: 3, millis: 3_600_000 };

interface FleetState {
  nodes: KnownNodes;
  keys: Keys;
  drift: Drift;
  listening: Listening;
}

/** How many of a node's usual intervals have passed with no highstate while its master was read. */
export function missedHighstates(
  { master, highstate, schedule }: Node,
  listening: Listening,
  nowMillis: number,
): number | undefined {
  if (!highstate || schedule?.usual === undefined) return undefined;
  return Math.floor((listening.millisSince(master, highstate.end / 1000, nowMillis) * 1000) / schedule.usual);
}

function healthOf(
  node: Node | undefined,
  drift: FleetRow['drift'],
  listening: Listening,
  nowMillis: number,
): NodeHealth {
  if (node?.down) return 'down';
  if (drift.failing > 0) return 'failing';
  const isOld = node?.highstate && nowMillis - node.highstate.end / 1000 > OVERDUE.millis;
  if (isOld && (missedHighstates(node, listening, nowMillis) ?? 0) >= OVERDUE.missed) return 'overdue';
  if (drift.recurring + drift.pending > 0) return 'drifted';
  return node?.highstate ? 'ok' : 'no_highstate';
}

/** A row for each wanted node that has a key or has been seen, in no order. */
export function fleetRows(
  { nodes, keys, drift: { byNode }, listening }: FleetState,
  nowMillis: number,
  isWanted: (node: string) => boolean = () => true,
): FleetRow[] {
  const rowOf = (name: string, master: string, key?: SavedKey): FleetRow => {
    const hasHealth = !key || key.state === 'accepted';
    const node = hasHealth ? nodes.get(name) : undefined;
    const { down, highstate, seen } = node ?? {};
    const counts = hasHealth ? byNode.get(name) : undefined;
    const drift = { failing: counts?.[1] ?? 0, recurring: counts?.[2] ?? 0, pending: counts?.[3] ?? 0 };
    const since = down?.since ?? key?.since;
    return {
      node: name,
      master: node?.master ?? master,
      health: hasHealth ? healthOf(node, drift, listening, nowMillis) : null,
      key: key?.state ?? null,
      since: since === undefined ? null : toMillis(since),
      missedRun: down?.run ?? null,
      lastSeen: seen === undefined ? null : toMillis(seen),
      lastHighstate: highstate
        ? {
            time: toMillis(highstate.end),
            result: highstate.succeeded ? 'success' : 'failure',
            run: highstate.run ?? null,
          }
        : null,
      drift,
      saltVersion: node?.saltVersion ?? null,
      os: node?.os ?? null,
    };
  };
  const best = keys.best();
  const rows: FleetRow[] = [];
  for (const { node, master } of nodes.all()) {
    if (!isWanted(node)) continue;
    const key = best.get(node)?.[1];
    // A stranger's key under the id of a node that works, or one that waits on another master, does not hide that node.
    if (key && key.state !== 'accepted' && (key.state === 'denied' || best.get(node)![0] !== master)) best.delete(node);
    if (!best.has(node)) rows.push(rowOf(node, master));
  }
  for (const [node, [master, key]] of best) if (isWanted(node)) rows.push(rowOf(node, master, key));
  return rows;
}
