/** What is known of each node apart from any run: when it was last seen, its returns and its last state runs. */
import type { Micros } from '../salt/clock.ts';
import type { Call, Sighted } from '../salt/facts.ts';
import { type NodePart, wasDry } from '../trees/node-part.ts';
import { allWork, type Root, type Trace } from '../trees/tree.ts';
import type { Scrape } from './exposition.ts';
import { type LabelLimits, CAPS } from './label-limits.ts';
import { collectNodes, type Node } from './node-series.ts';
import type { Saved, SavedNode } from './saved.ts';
import type { MetricsSettings } from './settings.ts';

const HIGHSTATE = 'highstate';

interface ReturnedJob {
  master: string;
  jid: string;
  call: Pick<Call, 'function' | 'sls' | 'runsStates' | 'dry'>;
}

/** The nodes of every master. They are tracked even with per-node series off, for the counts that alerts use. */
export class Fleet {
  readonly #settings: MetricsSettings;
  readonly #limits: LabelLimits;
  readonly #byMaster = new Map<string, Map<string, Node>>();
  /** The nodes whose failing highstates have changed, and those removed, since all were last saved. */
  readonly #recent = { changed: new Map<Node, string>(), removed: [] as [string, string][] };
  #size = 0;

  constructor(settings: MetricsSettings, limits: LabelLimits) {
    this.#settings = settings;
    this.#limits = limits;
  }

  counts(): { all: number; recent: number } {
    return { all: this.#size, recent: this.#recent.changed.size + this.#recent.removed.length };
  }

  addMaster(master: string): Map<string, Node> {
    let nodes = this.#byMaster.get(master);
    if (!nodes) this.#byMaster.set(master, (nodes = new Map<string, Node>()));
    return nodes;
  }

  /** When a node last started, or worked on a job that was not a dry run. */
  lastActiveAt(master: string, node: string): Micros | undefined {
    return this.#byMaster.get(master)?.get(node)?.back;
  }

  wasActive(master: string, name: string, at: Micros, nowMillis: number): void {
    const node = this.#byMaster.get(master)?.get(name) ?? this.#seen(master, name, at, nowMillis);
    if (node) node.back = Math.max(node.back ?? 0, at);
  }

  answered({ master, call, jid }: ReturnedJob, part: Readonly<NodePart>, nowMillis: number): void {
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
    if (node.streak || !succeeded) this.#recent.changed.set(node, master);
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
      for (const { node } of job.nodes) this.setRun(root, traced ? traceId : '', job.jid, node);
    }
  }

  /** Names the run of a node's last failed highstate, if that was the job `jid`. */
  setRun(root: Root, traceId: string, jid: string, name: string): void {
    const node = this.#byMaster.get(root.master)?.get(name);
    if (node?.streak?.jid !== jid) return;
    Object.assign(node.streak, { run: root.jid, traceId });
    this.#recent.changed.set(node, root.master);
  }

  sighted({ nodes, how, at }: Sighted, master: string, nowMillis: number): void {
    // A key can be accepted while its minion is down.
    if (how === 'accepted') return;
    for (const name of nodes) {
      if (how === 'removed') {
        this.#remove(master, name);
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
    if (this.#settings.nodeMetrics) collectNodes(scrape, this.#byMaster);
  }

  save(which: 'all' | 'recent', nowMillis: number): Pick<Saved, 'nodes' | 'removed'> {
    const toSaved = ({ node, heardMillis, seen, heartbeat, back, highstate, otherRun, streak }: Node): SavedNode => {
      return { node, heardMillis, seen, heartbeat, back, highstate, otherRun, streak };
    };
    const { changed, removed } = this.#recent;
    if (which === 'recent') return { nodes: [...changed].map(([node, master]) => [master, [toSaved(node)]]), removed };
    this.#expire(nowMillis);
    changed.clear();
    this.#recent.removed = [];
    return { nodes: [...this.#byMaster].map(([master, nodes]) => [master, [...nodes.values()].map(toSaved)]) };
  }

  /** A later entry for a node replaces an earlier one. */
  restore(nodes: Saved['nodes']): void {
    for (const [master, saved] of nodes) {
      for (const each of saved) {
        Object.assign(this.#seen(master, each.node, 0, each.heardMillis) ?? {}, { streak: undefined }, each);
      }
    }
  }

  #remove(master: string, name: string): void {
    const node = this.#byMaster.get(master)?.get(name);
    if (!node) return;
    this.#byMaster.get(master)!.delete(name);
    this.#size--;
    this.#recent.changed.delete(node);
    this.#recent.removed.push([master, name]);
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
