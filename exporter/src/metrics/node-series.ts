/** The series of each node that do not depend on a run. */
import type { FleetRow } from '../contract/fleet.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { missedHighstates } from '../fleet/health.ts';
import type { Node } from '../fleet/known-nodes.ts';
import type { LastStateRun, MissedJob } from '../fleet/saved.ts';
import { toSeconds } from '../salt/clock.ts';
import { type Scrape, quotedLabel } from './exposition.ts';
import type { LabelLimits } from './label-limits.ts';

/** Anybody who can reach a master can add pending keys. */
const MAX_PENDING_SERIES = 500;

const secondsSince = (millis: number, nowMillis: number): number =>
  Math.max(0, Math.round((nowMillis - millis) / 1000));

/** The text of the labels that every per-node series has. `join` makes it one piece, which is quicker to copy into each. */
export const nodeLabels = (master: string, node: string): string =>
  ['master=', quotedLabel(master), ',node=', quotedLabel(node)].join('');

function writeStateRun(scrape: Scrape, limits: LabelLimits, ofNode: string, run: LastStateRun | undefined): void {
  if (!run) return;
  const sls = run.sls === 'highstate' ? run.sls : limits.value('sls', run.sls, { function: run.function ?? '' });
  const labels = [ofNode, ',sls=', quotedLabel(sls)].join('');
  scrape.write('salt_node_state_run_success', labels, Number(run.succeeded));
  scrape.write('salt_node_state_run_timestamp_seconds', labels, toSeconds(run.end));
  scrape.write('salt_node_state_run_duration_seconds', labels, run.start && toSeconds(run.end - run.start));
  scrape.write('salt_node_state_run_states', labels, run.states?.[0]);
  scrape.write('salt_node_state_run_states_changed', labels, run.states?.[1]);
  scrape.write('salt_node_state_run_states_failed', labels, run.states?.[2]);
}

function writeHighstates(scrape: Scrape, fleet: Fleet, labels: string, node: Node, nowMillis: number): void {
  if (!node.highstate) return;
  scrape.write('salt_node_highstate_age_seconds', labels, secondsSince(node.highstate.end / 1000, nowMillis));
  const usual = node.schedule?.usual;
  if (usual === undefined) return;
  scrape.write('salt_node_highstate_interval_seconds', labels, Math.round(toSeconds(usual)));
  scrape.write('salt_node_highstates_missed', labels, missedHighstates(node, fleet.listening, nowMillis));
}

/** Adds a series for each node that has missed one of these jobs. */
export function collectMissedJobs(scrape: Scrape, missed: readonly MissedJob[]): void {
  for (const { labels, nodes } of missed) {
    const { master = '', run = '', step = '', cause } = labels;
    const ofJob = `run=${quotedLabel(run)},step=${quotedLabel(step)}${cause ? `,cause=${quotedLabel(cause)}` : ''}`;
    for (const node of nodes) scrape.write('salt_node_unanswered', `${nodeLabels(master, node)},${ofJob}`, 1);
  }
}

/** Adds a series for each node that is down, and for the keys that have been pending longest. */
export function collectWaits(scrape: Scrape, fleet: Fleet, rows: readonly FleetRow[], nowMillis: number): void {
  for (const { master, node, health, since } of rows)
    // A node that missed a job before the first start may have come back unseen.
    if (health === 'down' && !fleet.nodes.get(node)?.down?.imported)
      scrape.write('salt_node_down_seconds', nodeLabels(master, node), secondsSince(since!, nowMillis));
  const pending = rows.filter(({ key }) => key === 'pending').sort((a, b) => a.since! - b.since!);
  for (const { master, node, since } of pending.slice(0, MAX_PENDING_SERIES))
    scrape.write('salt_node_key_pending_seconds', nodeLabels(master, node), secondsSince(since!, nowMillis));
}

/** Adds the series of each master's nodes and keys. */
export function collectNodes(scrape: Scrape, fleet: Fleet, limits: LabelLimits, nowMillis: number): void {
  for (const [master, { byNode }] of fleet.keys.byMaster)
    for (const [node, { state }] of byNode)
      if (state === 'accepted') scrape.write('salt_node_accepted', nodeLabels(master, node), 1);

  for (const [master, nodes] of fleet.nodes.byMaster) {
    scrape.forEachNode([...nodes.values()], (node) => {
      const labels = nodeLabels(master, node.node);
      scrape.write('salt_node_last_seen_timestamp_seconds', labels, node.seen && toSeconds(node.seen));
      scrape.write('salt_node_heartbeat_timestamp_seconds', labels, node.heartbeat && toSeconds(node.heartbeat));
      if (node.successes + node.failures > 0) {
        scrape.write('salt_node_returns_total', `${labels},result="success"`, node.successes);
        scrape.write('salt_node_returns_total', `${labels},result="failure"`, node.failures);
      }
      writeStateRun(scrape, limits, labels, node.highstate);
      writeStateRun(scrape, limits, labels, node.otherRun);
      writeHighstates(scrape, fleet, labels, node, nowMillis);
      if (!node.streak) return;
      const { run, traceId, state, count } = node.streak;
      scrape.write(
        'salt_node_highstate_failures',
        `${labels},run=${quotedLabel(run)},trace_id=${quotedLabel(traceId)},state=${quotedLabel(state)}`,
        count,
      );
    });
  }
}
