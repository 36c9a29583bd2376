/** Keeps an annotation on each Kubernetes Node in step with the runs that are open on it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isAnnotationName, isNodeName } from './annotation.ts';
import { type Nodes, openNodes } from './nodes.ts';

/** What `startAnnotator` needs. */
export interface AnnotatorOptions {
  annotation: string;
  /** By default `KUBECONFIG`, `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string;
  /** Stays the same over restarts, and differs between exporters. */
  owner: string;
  log: { info(message: string): void; warn(message: string): void };
}

/** A running annotator. */
export interface Annotator {
  /** Takes each node's open runs, oldest first, and returns at once. Nothing is written or removed before it is called. */
  update(active: ReadonlyMap<string, readonly string[]>): void;
  /** Gives pending changes a moment to go out. A run that is still open keeps its annotation. */
  stop(): Promise<void>;
}

const TICK_MILLIS = 100;
const RETRY_MILLIS = 2000;
/** A request that timed out can still take effect later, so all Nodes are looked over now and then. */
const SURVEY_MILLIS = 5 * 60_000;
const STOP_MILLIS = 2000;

class NodeAnnotator implements Annotator {
  readonly #nodes: Nodes;
  readonly #log: AnnotatorOptions['log'];
  readonly #running: Promise<void>;
  #wanted: ReadonlyMap<string, string> | undefined;
  /** The Nodes that may bear a value of ours, each with that value if it is certain. */
  readonly #written = new Map<string, string | undefined>();
  /** The nodes that cannot be brought up to date for now. */
  readonly #held = new Map<string, { jid: string | undefined; why: string; until: number }>();
  #nextSurvey = 0;
  #surveyFault: string | undefined;
  #state: 'running' | 'finishing' | 'stopped' = 'running';

  constructor(nodes: Nodes, log: AnnotatorOptions['log']) {
    this.#nodes = nodes;
    this.#log = log;
    this.#running = this.#run();
  }

  update(active: ReadonlyMap<string, readonly string[]>): void {
    this.#wanted = new Map([...active].flatMap(([node, jids]) => jids.slice(-1).map((jid) => [node, jid] as const)));
  }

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
      if (performance.now() >= this.#nextSurvey) await this.#survey();
      // While no Node can be listed, none can be written either.
      if (this.#surveyFault !== undefined) continue;
      for (const node of new Set([...this.#wanted.keys(), ...this.#written.keys(), ...this.#held.keys()])) {
        await this.#settle(node);
      }
    }
  }

  /** Learns what this exporter has written, in this life or an earlier one. */
  async #survey(): Promise<void> {
    try {
      const marks = await this.#nodes.list();
      this.#written.clear();
      for (const { name, value, ours } of marks) if (ours) this.#written.set(name, value);
      if (this.#surveyFault !== undefined) this.#log.info('Kubernetes Nodes can be annotated again');
      this.#surveyFault = undefined;
      this.#nextSurvey = performance.now() + SURVEY_MILLIS;
    } catch (error) {
      const { message } = error as Error;
      if (message !== this.#surveyFault) this.#log.warn(`cannot list Kubernetes Nodes, and will try again: ${message}`);
      this.#surveyFault = message;
      this.#nextSurvey = performance.now() + RETRY_MILLIS;
    }
  }

  async #settle(node: string): Promise<void> {
    const jid = this.#wanted?.get(node);
    const held = this.#held.get(node);
    if (jid === undefined ? !this.#written.has(node) : this.#written.get(node) === jid) {
      this.#held.delete(node);
      return;
    }
    if (this.#state === 'stopped' || (held && held.jid === jid && performance.now() < held.until)) return;
    const why = await this.#write(node, jid).catch((error: Error) => error.message);
    if (why === undefined) {
      this.#held.delete(node);
      this.#log.info(jid === undefined ? `Node ${node} is no longer annotated` : `annotated Node ${node} with ${jid}`);
      return;
    }
    if (why !== held?.why) this.#log.warn(`cannot update the annotation of Node ${node} for now: ${why}`);
    this.#held.set(node, { jid, why, until: performance.now() + RETRY_MILLIS });
  }

  /** Makes a Node bear this jid, or none of ours. Returns what stands in the way, if anything does. */
  async #write(node: string, jid: string | undefined): Promise<string | undefined> {
    const [mark] = isNodeName(node) ? await this.#nodes.list(node) : [];
    if (!mark || (jid === undefined && !mark.ours)) {
      this.#written.delete(node);
      return jid === undefined ? undefined : 'Kubernetes has no Node of that name';
    }
    this.#written.set(node, undefined);
    if (await this.#nodes.apply(mark, jid)) {
      if (jid === undefined) this.#written.delete(node);
      else this.#written.set(node, jid);
      return undefined;
    }
    // Two exporters of one master share a value, and neither may change it until the other has let go.
    if (mark.ours) await this.#nodes.apply(mark, undefined);
    return `it holds ${JSON.stringify(mark.value ?? '')}, which is not this exporter's to replace`;
  }
}

/** Starts annotating. Rejects if a setting cannot be used; an API server that is down is only logged. */
// eslint-disable-next-line @typescript-eslint/require-await -- so that a bad setting rejects, and does not throw
export async function startAnnotator({ annotation, kubeconfig, owner, log }: AnnotatorOptions): Promise<Annotator> {
  if (!isAnnotationName(annotation)) {
    throw new Error(
      `${JSON.stringify(annotation)} is not an annotation's name: Kubernetes takes an optional DNS name and a slash, ` +
        'then up to 63 letters, digits, dots, dashes and underscores',
    );
  }
  return new NodeAnnotator(openNodes(annotation, owner, kubeconfig), log);
}
