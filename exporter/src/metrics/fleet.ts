/** What is known of each node apart from any run: when it was last seen, its returns and its last state runs. */
import type { Job } from '../runs/state/records.ts';
import { type Micros, toSeconds } from '../salt/clock.ts';
import type { Sighted } from '../salt/facts.ts';
import type { NodePart } from '../trees/node-part.ts';
import { allWork, type Trace } from '../trees/tree.ts';
import { wasDry } from './dry.ts';
import { type Scrape, quoted } from './exposition.ts';
import { type LabelLimits, CAPS } from './label-limits.ts';
import type { Saved, SavedNode, StateRun } from './saved.ts';
import type { MetricsSettings } from './settings.ts';

const HIGHSTATE = 'highstate';

interface Node extends SavedNode {
  /** Its labels as text, made at the first scrape. */
  labels: string | undefined;
  successes: number;
  failures: number;
}

/** The text of the labels that every per-node series has. */
export const nodeLabels = (master: string, node: string): string => `master=${quoted(master)},node=${quoted(node)}`;

function stateRunWriter(scrape: Scrape): (labels: string, run: StateRun | undefined) => void {
  const success = scrape.writer('salt_node_state_run_success');
  const timestamp = scrape.writer('salt_node_state_run_timestamp_seconds');
  const duration = scrape.writer('salt_node_state_run_duration_seconds');
  const total = scrape.writer('salt_node_state_run_states');
  const changed = scrape.writer('salt_node_state_run_states_changed');
  const failed = scrape.writer('salt_node_state_run_states_failed');
  return (ofNode, run) => {
    if (!run) return;
    const labels = `${ofNode},sls=${quoted(run.sls)}`;
    success(labels, Number(run.succeeded));
    timestamp(labels, toSeconds(run.end));
    duration(labels, toSeconds(run.end - run.start));
    total(labels, run.states?.[0]);
    changed(labels, run.states?.[1]);
    failed(labels, run.states?.[2]);
  };
}

/** The nodes of every master. They are tracked even with per-node series off, for the counts that alerts use. */
export class Fleet {
  readonly #settings: MetricsSettings;
  readonly #limits: LabelLimits;
  readonly #byMaster = new Map<string, Map<string, Node>>();
  #size = 0;

  constructor(settings: MetricsSettings, limits: LabelLimits) {
    this.#settings = settings;
    this.#limits = limits;
  }

  get size(): number {
    return this.#size;
  }

  addMaster(master: string): Map<string, Node> {
    let nodes = this.#byMaster.get(master);
    if (!nodes) this.#byMaster.set(master, (nodes = new Map<string, Node>()));
    return nodes;
  }

  /** When a node last started, or returned from a job that was not a dry run. */
  lastActiveAt(master: string, node: string): Micros | undefined {
    return this.#byMaster.get(master)?.get(node)?.back;
  }

  answered({ master, call, jid }: Job, part: Readonly<NodePart>, nowMillis: number): void {
    const { start, end = start, verdict, counts } = part;
    const node = verdict && this.#seen(master, part.node, end, nowMillis);
    if (!node) return;
    const succeeded = verdict.result === 'success';
    if (succeeded) node.successes++;
    else node.failures++;
    if (wasDry(call, part)) return;
    node.back = Math.max(node.back ?? 0, end);

    const slot = call.sls === HIGHSTATE ? 'highstate' : 'otherRun';
    // A job cache or etcd can deliver an old return after a newer one.
    if (!call.runsStates || end < (node[slot]?.end ?? 0)) return;
    const sls =
      slot === 'highstate' ? HIGHSTATE : this.#limits.value('sls', call.sls ?? '', { function: call.function });
    node[slot] = { sls, succeeded, start, end, states: counts && [counts.total, counts.changed, counts.failed] };
    if (slot !== 'highstate') return;
    if (succeeded) {
      node.streak = undefined;
      return;
    }
    const state = part.states?.find((each) => each.verdict.result === 'failure')?.id ?? '';
    node.streak = { run: '', traceId: '', ...node.streak, count: (node.streak?.count ?? 0) + 1, jid, state };
  }

  /** Only now is it certain which trace a failed highstate is in. */
  closed({ root, traceId, tree }: Trace, traced: boolean): void {
    for (const job of allWork(tree)) {
      if (job.kind !== 'job' || job.call.sls !== HIGHSTATE) continue;
      const nodes = this.#byMaster.get(root.master);
      for (const part of job.nodes) {
        const streak = nodes?.get(part.node)?.streak;
        if (streak?.jid === job.jid) Object.assign(streak, { run: root.jid, traceId: traced ? traceId : '' });
      }
    }
  }

  sighted({ nodes, how, at }: Sighted, master: string, nowMillis: number): void {
    // A key can be accepted while its minion is down.
    if (how === 'accepted') return;
    for (const name of nodes) {
      if (how === 'removed') {
        if (this.#byMaster.get(master)?.delete(name)) this.#size--;
        continue;
      }
      const node = this.#seen(master, name, at, nowMillis);
      if (node && how === 'beacon') node.heartbeat = Math.max(node.heartbeat ?? 0, at);
      if (node && how === 'start') node.back = Math.max(node.back ?? 0, at);
    }
  }

  collect(scrape: Scrape, nowMillis: number): void {
    this.#expire(nowMillis);
    for (const [master, nodes] of this.#byMaster) {
      let failing = 0;
      for (const node of nodes.values()) if (node.streak) failing++;
      scrape.add('salt_highstate_failing_nodes', { master }, failing);
    }
    if (!this.#settings.nodeMetrics) return;
    const seen = scrape.writer('salt_node_last_seen_timestamp_seconds');
    const heartbeat = scrape.writer('salt_node_heartbeat_timestamp_seconds');
    const returns = scrape.writer('salt_node_returns_total');
    const streaks = scrape.writer('salt_node_highstate_failures');
    const stateRun = stateRunWriter(scrape);
    for (const [master, nodes] of this.#byMaster) {
      for (const node of nodes.values()) {
        const labels = (node.labels ??= nodeLabels(master, node.node));
        seen(labels, node.seen && toSeconds(node.seen));
        heartbeat(labels, node.heartbeat && toSeconds(node.heartbeat));
        if (node.successes + node.failures > 0) {
          returns(`${labels},result="success"`, node.successes);
          returns(`${labels},result="failure"`, node.failures);
        }
        stateRun(labels, node.highstate);
        stateRun(labels, node.otherRun);
        if (!node.streak) continue;
        const { run, traceId, state, count } = node.streak;
        streaks(`${labels},run=${quoted(run)},trace_id=${quoted(traceId)},state=${quoted(state)}`, count);
      }
    }
  }

  save(nowMillis: number): Saved['nodes'] {
    this.#expire(nowMillis);
    const toSaved = ({ node, heardMillis, seen, heartbeat, back, highstate, otherRun, streak }: Node): SavedNode => {
      return { node, heardMillis, seen, heartbeat, back, highstate, otherRun, streak };
    };
    return [...this.#byMaster].map(([master, nodes]) => [master, [...nodes.values()].map(toSaved)]);
  }

  restore(saved: Saved['nodes']): void {
    for (const [master, nodes] of saved) {
      for (const each of nodes) Object.assign(this.#seen(master, each.node, 0, each.heardMillis) ?? {}, each);
    }
  }

  #seen(master: string, name: string, at: Micros, nowMillis: number): Node | undefined {
    const nodes = this.addMaster(master);
    let node = nodes.get(name);
    if (!node) {
      if (this.#size >= CAPS.node) {
        this.#limits.fold('node');
        return undefined;
      }
      // Every field is there from the start, so that all nodes share one shape.
      node = {
        node: name,
        heardMillis: nowMillis,
        seen: at,
        heartbeat: undefined,
        back: undefined,
        highstate: undefined,
        otherRun: undefined,
        streak: undefined,
        labels: undefined,
        successes: 0,
        failures: 0,
      };
      nodes.set(name, node);
      this.#size++;
    }
    node.heardMillis = nowMillis;
    node.seen = Math.max(node.seen ?? 0, at);
    return node;
  }

  #expire(nowMillis: number): void {
    for (const nodes of this.#byMaster.values()) {
      for (const { node, heardMillis } of nodes.values()) {
        if (nowMillis - heardMillis >= this.#settings.nodeExpiryMillis && nodes.delete(node)) this.#size--;
      }
    }
  }
}
