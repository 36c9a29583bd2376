import type { Micros } from '../salt/clock.ts';
import { type LabelLimits, CAPS } from './label-limits.ts';
import type { Node } from './node-series.ts';
import type { Saved, SavedNode } from './saved.ts';

/** The nodes of every master, from when they are first seen until they expire or their key is removed. */
export class KnownNodes {
  readonly byMaster = new Map<string, Map<string, Node>>();
  /** Increases when a node comes or goes. */
  version = 0;
  readonly #expiryMillis: number;
  readonly #limits: LabelLimits;
  /** The nodes whose alerts have changed, and those removed, since all were last saved. */
  readonly #recent = { changed: new Map<Node, string>(), removed: [] as [string, string][] };
  #size = 0;

  constructor(expiryMillis: number, limits: LabelLimits) {
    this.#expiryMillis = expiryMillis;
    this.#limits = limits;
  }

  get(master: string, name: string): Node | undefined {
    return this.byMaster.get(master)?.get(name);
  }

  /** Has the node saved with the next batch, because an alert depends on what changed. */
  saveSoon(master: string, node: Node): void {
    this.#recent.changed.set(node, master);
  }

  counts(): { all: number; recent: number } {
    return { all: this.#size, recent: this.#recent.changed.size + this.#recent.removed.length };
  }

  addMaster(master: string): Map<string, Node> {
    let nodes = this.byMaster.get(master);
    if (!nodes) this.byMaster.set(master, (nodes = new Map<string, Node>()));
    return nodes;
  }

  save(which: 'all' | 'recent', nowMillis: number): Pick<Saved, 'nodes' | 'removed'> {
    const toSaved = ({
      node,
      heardMillis,
      seen,
      heartbeat,
      back,
      highstate,
      otherRun,
      streak,
      schedule,
    }: Node): SavedNode => {
      return { node, heardMillis, seen, heartbeat, back, highstate, otherRun, streak, schedule };
    };
    const { changed, removed } = this.#recent;
    if (which === 'recent') return { nodes: [...changed].map(([node, master]) => [master, [toSaved(node)]]), removed };
    this.expire(nowMillis);
    changed.clear();
    this.#recent.removed = [];
    return { nodes: [...this.byMaster].map(([master, nodes]) => [master, [...nodes.values()].map(toSaved)]) };
  }

  /** A later entry for a node replaces an earlier one. */
  restore(nodes: Saved['nodes']): void {
    for (const [master, saved] of nodes) {
      for (const each of saved) {
        Object.assign(this.seen(master, each.node, 0, each.heardMillis) ?? {}, { streak: undefined }, each);
      }
    }
  }

  remove(master: string, name: string): void {
    const node = this.byMaster.get(master)?.get(name);
    if (!node) return;
    this.byMaster.get(master)!.delete(name);
    this.#size--;
    this.version++;
    this.#recent.changed.delete(node);
    this.#recent.removed.push([master, name]);
  }

  /** Notes a sign of life, and gives the node unless the cap is reached. */
  seen(master: string, name: string, at: Micros, nowMillis: number): Node | undefined {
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
        schedule: undefined,
        labels: undefined,
        successes: 0,
        failures: 0,
      };
      nodes.set(name, node);
      this.#size++;
      this.version++;
    }
    node.heardMillis = nowMillis;
    node.seen = Math.max(node.seen ?? 0, at);
    return node;
  }

  expire(nowMillis: number): void {
    for (const nodes of this.byMaster.values()) {
      for (const { node, heardMillis } of nodes.values()) {
        if (nowMillis - heardMillis < this.#expiryMillis) continue;
        nodes.delete(node);
        this.#size--;
        this.version++;
      }
    }
  }
}
