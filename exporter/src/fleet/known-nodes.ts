import { entryOf } from '../contract/lists.ts';
import type { KnownHighstates } from '../history/nodes.ts';
import { isReplayed } from '../history/order.ts';
import type { Micros } from '../salt/clock.ts';
import type { Keys } from './keys.ts';
import { FLEET_LIMITS, type Overflow } from './limits.ts';
import type { SavedFleet, SavedNode } from './saved.ts';

/** What is known of a node, with what a restart does not keep. */
export interface Node extends SavedNode {
  /** It stays the same whichever master the node answers. */
  master: string;
  /** `NodeActivity.activity` when it was last active on the bus. */
  activity: number;
  successes: number;
  failures: number;
  /** It is not in `byMaster`. */
  isExpired: boolean;
}

/**
 * The nodes, from when they are first seen until their key is removed or, if they have none, until they expire. Each is
 * under the master that saw it first.
 */
export class KnownNodes {
  /** Those that have not expired, which have series. */
  readonly byMaster = new Map<string, Map<string, Node>>();
  /** Increases when a node comes or goes. */
  version = 0;
  /** Increases when a node goes down or comes back. */
  downVersion = 0;
  readonly #byName = new Map<string, Node>();
  /** The masters that are being read. */
  readonly #masters: ReadonlySet<string>;
  readonly #expiryMillis: number;
  readonly #overflow: Overflow;
  readonly #keys: Pick<Keys, 'isAccepted' | 'isGone'>;
  /** The nodes whose alerts have changed, and those removed, since all were last saved. */
  readonly #recent = { changed: new Set<Node>(), removed: [] as [string, string][] };

  constructor(expiryMillis: number, masters: ReadonlySet<string>, overflow: Overflow, keys: Keys) {
    this.#keys = keys;
    this.#expiryMillis = expiryMillis;
    this.#masters = masters;
    this.#overflow = overflow;
  }

  get(name: string): Node | undefined {
    return this.#byName.get(name);
  }

  all(): Iterable<Node> {
    return this.#byName.values();
  }

  highstates(nowMillis: number): KnownHighstates {
    const nodes = Array.from(this.all(), ({ node, highstate }): [string, Micros] => [node, highstate?.end ?? 0]);
    return { nodes, since: (nowMillis - this.#expiryMillis) * 1000 };
  }

  /** Has the node saved with the next batch, because an alert depends on what changed. */
  saveSoon(node: Node): void {
    this.#recent.changed.add(node);
  }

  counts(): { all: number; recent: number } {
    return { all: this.#byName.size, recent: this.#recent.changed.size + this.#recent.removed.length };
  }

  ofMaster(master: string): Map<string, Node> {
    return entryOf(this.byMaster, master, () => new Map<string, Node>());
  }

  save(which: 'all' | 'recent'): Pick<SavedFleet, 'nodes' | 'removed'> {
    const toSaved = ({ master, activity, successes, failures, isExpired, ...saved }: Node): SavedNode => saved;
    const { changed, removed } = this.#recent;
    if (which === 'recent') return { nodes: [...changed].map((node) => [node.master, [toSaved(node)]]), removed };
    changed.clear();
    this.#recent.removed = [];
    const all = [...this.all()];
    const ofMaster = (master: string): SavedNode[] => all.filter((node) => node.master === master).map(toSaved);
    return { nodes: Array.from(new Set(all.map(({ master }) => master)), (master) => [master, ofMaster(master)]) };
  }

  /** A later entry for a node replaces an earlier one, unless that is of another master and was heard later. */
  restore(nodes: SavedFleet['nodes']): void {
    for (const [master, saved] of nodes) {
      for (const each of saved) {
        const known = this.get(each.node);
        if (known && known.master !== master && known.heardMillis > each.heardMillis) continue;
        if (known) this.#delete(known);
        const node = this.#add(master, each.node);
        if (node) this.#put(Object.assign(node, each));
      }
    }
  }

  remove(name: string): void {
    const node = this.get(name);
    if (!node) return;
    this.#delete(node);
    this.#recent.changed.delete(node);
    this.#recent.removed.push([node.master, name]);
  }

  /** A node, which is added unless the cap is reached or its key has gone since this time. */
  ensure(master: string, name: string, at: Micros): Node | undefined {
    return this.get(name) ?? (this.#keys.isGone(master, name, at) ? undefined : this.#add(master, name));
  }

  /** Whether an event off the bus is of the present, and no old one that was sent again. */
  isLive(name: string, at: Micros, nowMillis: number): boolean {
    const { seen = 0, down } = this.get(name) ?? {};
    return !isReplayed(at, Math.max(seen, down?.since ?? 0), nowMillis * 1000);
  }

  /** Notes a sign of life, and gives the node as `ensure` does. A `live` one is the latest, whatever its stamp. */
  seen(master: string, name: string, at: Micros, live: boolean, nowMillis: number): Node | undefined {
    const node = this.ensure(master, name, at);
    if (!node) return undefined;
    if (node.master !== master && !this.#masters.has(node.master)) {
      this.#delete(node);
      this.#put(Object.assign(node, { master }));
    }
    if (node.isExpired) this.#put(node);
    if (node.down && (live || at > node.down.since)) this.setDown(node, undefined);
    node.heardMillis = nowMillis;
    node.seen = live ? at : Math.max(node.seen ?? 0, at);
    return node;
  }

  setDown(node: Node, down: Node['down']): void {
    node.down = down;
    this.downVersion++;
    this.saveSoon(node);
  }

  expire(nowMillis: number): void {
    for (const node of this.all()) {
      if (nowMillis - node.heardMillis < this.#expiryMillis) continue;
      if (!this.#keys.isAccepted(node.node)) this.#delete(node);
      else if (!node.isExpired) this.#dropSeries(node);
    }
  }

  #add(master: string, name: string): Node | undefined {
    if (this.#byName.size >= FLEET_LIMITS.node) {
      this.#overflow.node++;
      return undefined;
    }
    // Every field is there from the start, so that all nodes share one shape.
    const node: Node = {
      node: name,
      master,
      heardMillis: 0,
      seen: undefined,
      heartbeat: undefined,
      back: undefined,
      activity: 0,
      highstate: undefined,
      otherRun: undefined,
      streak: undefined,
      schedule: undefined,
      down: undefined,
      saltVersion: undefined,
      os: undefined,
      successes: 0,
      failures: 0,
      isExpired: true,
    };
    this.#byName.set(name, node);
    return node;
  }

  #put(node: Node): void {
    this.#byName.set(node.node, node);
    this.ofMaster(node.master).set(node.node, node);
    node.isExpired = false;
    this.version++;
  }

  #dropSeries(node: Node): void {
    this.byMaster.get(node.master)?.delete(node.node);
    node.isExpired = true;
    this.version++;
  }

  #delete(node: Node): void {
    this.#byName.delete(node.node);
    this.#dropSeries(node);
  }
}
