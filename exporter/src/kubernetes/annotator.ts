/** Keeps an annotation on each Kubernetes Node in sync with the runs that are open on it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isAnnotationName, isNodeName } from './annotation.ts';
import { type ClusterNodes, openNodes } from './nodes.ts';

interface AnnotatorOptions {
  annotation: string;
  /** By default `KUBECONFIG`, `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string;
  /** Stays the same over restarts, and differs between exporters. */
  owner: string;
  log: { info(message: string): void; warn(message: string): void };
}

const TICK_MILLIS = 100;
const RETRY_MILLIS = 2000;
/** A request that timed out can still take effect later, so all Nodes are listed again periodically. */
const RESYNC_MILLIS = 5 * 60_000;
const STOP_MILLIS = 2000;

/** It runs from the start. An API server that is down is only logged. */
export class Annotator {
  readonly #nodes: ClusterNodes;
  readonly #log: AnnotatorOptions['log'];
  readonly #running: Promise<void>;
  #wanted: ReadonlyMap<string, string> | undefined;
  /** The Nodes that may have this exporter's annotation, each with its value if that is known. */
  readonly #written = new Map<string, string | undefined>();
  /** The Nodes whose last update failed, and when to retry. */
  readonly #failed = new Map<string, { jid: string | undefined; reason: string; until: number }>();
  #nextResync = 0;
  #listError: string | undefined;
  #state: 'running' | 'finishing' | 'stopped' = 'running';

  /** Throws if a setting cannot be used. */
  constructor({ annotation, kubeconfig, owner, log }: AnnotatorOptions) {
    if (!isAnnotationName(annotation)) {
      throw new Error(
        `${JSON.stringify(annotation)} is not an annotation's name: Kubernetes takes an optional DNS name and a slash, ` +
          'then up to 63 letters, digits, dots, dashes and underscores',
      );
    }
    this.#nodes = openNodes(annotation, owner, kubeconfig);
    this.#log = log;
    this.#running = this.#run();
  }

  /** Takes each node's open runs, oldest first, and returns at once. Nothing is written or removed before it is called. */
  update(active: ReadonlyMap<string, readonly string[]>): void {
    this.#wanted = new Map([...active].flatMap(([node, jids]) => jids.slice(-1).map((jid) => [node, jid] as const)));
  }

  /** Gives pending changes a moment to be sent. A run that is still open keeps its annotation. */
  async stop(): Promise<void> {
    if (this.#state === 'running') this.#state = 'finishing';
    await Promise.race([this.#running, sleep(STOP_MILLIS, undefined, { ref: false })]);
    this.#state = 'stopped';
    this.#nodes.abort();
  }

  async #run(): Promise<void> {
    for (let last = false; !last;) {
      await sleep(TICK_MILLIS);
      last = this.#state !== 'running';
      if (!this.#wanted || this.#state === 'stopped') continue;
      if (performance.now() >= this.#nextResync) await this.#resync();
      // While no Node can be listed, none can be written either.
      if (this.#listError !== undefined) continue;
      for (const node of new Set([...this.#wanted.keys(), ...this.#written.keys(), ...this.#failed.keys()])) {
        await this.#reconcile(node);
      }
    }
  }

  /** Finds the annotations that this exporter has written, also before a restart. */
  async #resync(): Promise<void> {
    try {
      const nodes = await this.#nodes.list();
      this.#written.clear();
      for (const { name, value, ours } of nodes) if (ours) this.#written.set(name, value);
      if (this.#listError !== undefined) this.#log.info('Kubernetes Nodes can be annotated again');
      this.#listError = undefined;
      this.#nextResync = performance.now() + RESYNC_MILLIS;
    } catch (error) {
      const { message } = error as Error;
      if (message !== this.#listError) this.#log.warn(`cannot list Kubernetes Nodes, and will try again: ${message}`);
      this.#listError = message;
      this.#nextResync = performance.now() + RETRY_MILLIS;
    }
  }

  async #reconcile(node: string): Promise<void> {
    const jid = this.#wanted?.get(node);
    const failed = this.#failed.get(node);
    if (jid === undefined ? !this.#written.has(node) : this.#written.get(node) === jid) {
      this.#failed.delete(node);
      return;
    }
    if (this.#state === 'stopped' || (failed && failed.jid === jid && performance.now() < failed.until)) return;
    const reason = await this.#write(node, jid).catch((error: Error) => error.message);
    if (reason === undefined) {
      this.#failed.delete(node);
      this.#log.info(jid === undefined ? `Node ${node} is no longer annotated` : `annotated Node ${node} with ${jid}`);
      return;
    }
    if (reason !== failed?.reason) this.#log.warn(`cannot update the annotation of Node ${node} for now: ${reason}`);
    this.#failed.set(node, { jid, reason, until: performance.now() + RETRY_MILLIS });
  }

  /** Sets a Node's annotation to this jid, or removes ours. Returns the reason if it cannot. */
  async #write(node: string, jid: string | undefined): Promise<string | undefined> {
    const [current] = isNodeName(node) ? await this.#nodes.list(node) : [];
    if (!current || (jid === undefined && !current.ours)) {
      this.#written.delete(node);
      return jid === undefined ? undefined : 'Kubernetes has no Node of that name';
    }
    this.#written.set(node, undefined);
    if (await this.#nodes.apply(current, jid)) {
      if (jid === undefined) this.#written.delete(node);
      else this.#written.set(node, jid);
      return undefined;
    }
    // Two exporters of one master share a value, and neither may change it until the other has released it.
    if (current.ours) await this.#nodes.apply(current, undefined);
    return `it holds ${JSON.stringify(current.value ?? '')}, which is not this exporter's to replace`;
  }
}
