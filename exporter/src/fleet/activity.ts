/** What is known of each node apart from any run: when it was last seen, its returns and its last state runs. */
import type { NodesInHistory } from '../history/nodes.ts';
import { isNewest } from '../history/order.ts';
import type { Micros } from '../salt/clock.ts';
import type { Call, Sighted } from '../salt/facts.ts';
import { isStopped, wasRefused } from '../salt/verdict.ts';
import type { NodePart } from '../trees/node-part.ts';
import { firstFailedState } from '../trees/node-states.ts';
import { isHighstate, type StateRun } from '../trees/state-run.ts';
import { allWork, type Root, type Trace } from '../trees/tree.ts';
import { withHighstate } from './highstate-schedule.ts';
import type { KnownNodes, Node } from './known-nodes.ts';
import type { LastStateRun } from './saved.ts';

interface ReturnedJob {
  master: string;
  jid: string;
  call: Pick<Call, 'function' | 'sls' | 'runsStates' | 'dry'>;
  /** The exporter of this cluster peer counts it. */
  peer: string | undefined;
}

/** Records what the nodes do. */
export class NodeActivity {
  /** Rises each time that a node is active on the bus. It gives their order where the master's clock has stepped. */
  activity = 0;
  readonly #nodes: KnownNodes;
  /** Each master's last list of the minions that are connected. */
  readonly #present = new Map<string, Set<string>>();

  constructor(nodes: KnownNodes) {
    this.#nodes = nodes;
  }

  /** Whether a node has started, or worked on a job that was not a dry run, since a time or since `activity` had a value. */
  isActiveSince(name: string, time: Micros, activity = Infinity): boolean {
    const node = this.#nodes.get(name);
    return node !== undefined && ((node.back ?? 0) > time || node.activity > activity);
  }

  wasActive(master: string, name: string, at: Micros, nowMillis: number): void {
    const node = this.#nodes.get(name) ?? this.#nodes.seen(master, name, at, false, nowMillis);
    if (node) this.#noteActive(node, at, false);
  }

  answered({ master, call, jid, peer }: ReturnedJob, part: Readonly<NodePart>, nowMillis: number): void {
    const { start, end = start, verdict, counts } = part;
    const live = !part.stored && this.#nodes.isLive(part.node, end, nowMillis);
    // Saved output has a return for a minion that did not answer.
    const node = verdict && verdict.result !== 'no_return' && this.#nodes.seen(master, part.node, end, live, nowMillis);
    if (!node) return;
    const succeeded = verdict.result === 'success';
    if (peer === undefined) node[succeeded ? 'successes' : 'failures']++;
    if (call.dry) return;
    this.#noteActive(node, end, live);
    if (!call.runsStates || (!counts && wasRefused(verdict))) return;

    const slot = isHighstate(call) ? 'highstate' : 'otherRun';
    const states: LastStateRun['states'] = counts && [counts.total, counts.changed, counts.failed];
    const run = {
      function: call.function,
      sls: call.sls ?? '',
      succeeded,
      jid,
      run: jid,
      start: Math.min(start, end),
      end,
      arrivedMillis: nowMillis,
      states,
    };
    if (!this.#setLast(node, slot, run, live, nowMillis) || slot !== 'highstate' || succeeded) return;
    this.#nodes.saveSoon(node);
    const state = firstFailedState(part)?.id ?? '';
    node.streak = { run: '', traceId: '', ...node.streak, count: (node.streak?.count ?? 0) + 1, jid, state };
  }

  stateRunEnded({ job, master, node: name, time, dry, highstate, live: isOffBus }: StateRun, nowMillis: number): void {
    const live = isOffBus === true && this.#nodes.isLive(name, time, nowMillis);
    const node = this.#nodes.seen(master, name, time, live, nowMillis);
    if (!node || dry || !highstate) return;
    if (node.highstate?.jid === job.jid) node.highstate.run = job.run;
    const wasRegular = node.schedule?.usual !== undefined;
    node.schedule = withHighstate(node.schedule, time, live);
    if (!wasRegular && node.schedule.usual !== undefined) this.#nodes.saveSoon(node);
  }

  /** Takes in what history has of a node, which may be from an import, or have been lost here in a crash. */
  adopt({ master, node: name, seen, highstate }: NodesInHistory['newer'][number], nowMillis: number): void {
    const known = this.#nodes.get(name);
    // This may be from before the master's clock stepped back.
    if (known?.highstate && seen > nowMillis * 1000) return;
    const heardMillis = Math.max(known?.heardMillis ?? 0, Math.min(seen / 1000, nowMillis));
    const node = this.#nodes.seen(master, name, seen, false, heardMillis);
    if (node && highstate) this.#setLast(node, 'highstate', { sls: 'highstate', ...highstate }, false, nowMillis);
  }

  /** Marks the nodes as down that Salt waited for in vain, unless they have been seen since it last asked them. */
  missed({ root, tree }: Trace, hasKey: (node: string) => boolean, imported?: boolean): void {
    for (const job of allWork(tree)) {
      if (job.kind !== 'job' || job.verdict?.result === 'success') continue;
      for (const { node: name, verdict, late, polledSince, progress, start } of job.nodes) {
        if (verdict?.result !== 'no_return' || late || isStopped(verdict)) continue;
        const since = Math.max(polledSince ?? start, progress?.at ?? 0);
        // A list of targets may have any name in it.
        const node = hasKey(name) ? this.#nodes.ensure(root.master, name, since) : this.#nodes.get(name);
        if (!node || (node.seen ?? 0) > since) continue;
        const { down } = node;
        if (!down || since < down.since) {
          const first = { since, run: root.jid, function: job.call.function };
          this.#nodes.setDown(node, { ...first, imported: imported && (!down || down.imported) });
        } else if (down.imported && !imported) this.#nodes.setDown(node, { ...down, imported: undefined });
      }
    }
  }

  /** Only now is it certain which run a highstate is in. */
  closed({ root, traceId, tree }: Trace, traced: boolean): void {
    for (const job of allWork(tree)) {
      if (job.kind !== 'job' || !isHighstate(job.call)) continue;
      for (const { node } of job.nodes) this.setRun(root, traced ? traceId : '', job.jid, node);
    }
  }

  /** Names the run of a node's last highstate, if that was the job `jid`. */
  setRun(root: Root, traceId: string, jid: string, name: string): void {
    const node = this.#nodes.get(name);
    if (node?.highstate?.jid === jid) node.highstate.run = root.jid;
    if (node?.streak?.jid !== jid) return;
    Object.assign(node.streak, { run: root.jid, traceId });
    this.#nodes.saveSoon(node);
  }

  /** Takes in a sign of life. */
  sighted({ nodes, how, at, grains }: Sighted, master: string, nowMillis: number): void {
    const before = this.#present.get(master);
    if (how === 'presence') this.#present.set(master, new Set(nodes));
    for (const name of nodes) {
      // The connection of a host that has hung or lost power stays for minutes, so only a new one shows that it is back.
      if (how === 'presence' && this.#nodes.get(name)?.down && before?.has(name) !== false) continue;
      // A return with grains may be from the job cache.
      const live = !grains && this.#nodes.isLive(name, at, nowMillis);
      const node = this.#nodes.seen(master, name, at, live, nowMillis);
      if (!node) continue;
      if (how === 'beacon' && live) node.heartbeat = at;
      if (how === 'start') this.#noteActive(node, at, live);
      const isLatest = at >= node.seen!;
      for (const grain of ['saltVersion', 'os'] as const)
        if (grains?.[grain] && (isLatest || !node[grain])) node[grain] = grains[grain];
    }
  }

  /** The only place that decides which is a node's last highstate, or its last other state run. */
  #setLast(node: Node, slot: 'highstate' | 'otherRun', run: LastStateRun, live: boolean, nowMillis: number): boolean {
    const { end: time = 0, arrivedMillis = Infinity } = node[slot] ?? {};
    // A job cache or etcd can deliver an old return after a newer one.
    if (!isNewest(run.end, live, { time, arrived: arrivedMillis * 1000 }, nowMillis * 1000)) return false;
    node[slot] = run;
    if (slot === 'highstate' && run.succeeded && node.streak) {
      node.streak = undefined;
      this.#nodes.saveSoon(node);
    }
    return true;
  }

  #noteActive(node: Node, at: Micros, live: boolean): void {
    node.back = live ? at : Math.max(node.back ?? 0, at);
    if (live) node.activity = ++this.activity;
  }
}
