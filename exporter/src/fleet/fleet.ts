import type { FleetAnswer, FleetRow } from '../contract/fleet.ts';
import { globMatcher } from '../contract/matching.ts';
import type { ValidQuery } from '../contract/questions/table.ts';
import type { NodesInHistory } from '../history/nodes.ts';
import { isReplayed } from '../history/order.ts';
import type { LiveRuns } from '../progress/live-runs.ts';
import type { LateReturn } from '../runs/listener.ts';
import type { Job } from '../runs/state/records.ts';
import { type Micros, SECOND } from '../salt/clock.ts';
import type { Sighted } from '../salt/facts.ts';
import { traceIdOf } from '../trees/ids.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { StateRun } from '../trees/state-run.ts';
import type { Trace } from '../trees/tree.ts';
import { NodeActivity } from './activity.ts';
import { Drift, type DriftSource } from './drift.ts';
import { FailedJobs } from './failed-jobs.ts';
import { Failures } from './failures.ts';
import { fleetRows } from './health.ts';
import { Keys } from './keys.ts';
import { KnownNodes } from './known-nodes.ts';
import { LastRuns } from './last-runs.ts';
import { LateReturns } from './late-returns.ts';
import type { Overflow } from './limits.ts';
import { Listening } from './listening.ts';
import { type FleetNotes, NoteSchedule, readNotes } from './notes.ts';
import { type KeyListing, PkiFolder } from './pki.ts';
import { answerFleet } from './question.ts';
import { RunLabeller } from './run-labels.ts';
import type { SavedFleet } from './saved.ts';
import { Unanswered } from './unanswered.ts';

/** Runs can close this far out of the order of their ends. Any more means that the master's clock was wrong. */
const MAX_DISORDER = 300 * SECOND;
const READ_KEYS_MILLIS = 10_000;

export interface FleetSettings {
  /** How long a node is kept after it was last seen. */
  nodeExpiryMillis: number;
  /** The metadata keys that tell runs apart. */
  metadataLabels: readonly string[];
  /** The first master's `pki_dir`, which has its keys. */
  pkiDir?: string;
  /** Where Salt has it by default. It is tried if there is no `pkiDir`. */
  usualPkiDir?: string;
}

export interface FleetSources {
  /** In milliseconds since the epoch. */
  now: () => number;
  history: DriftSource;
  /** The open runs, and the list of each node's last run, which has to know of keys that come and go. */
  liveRuns?: Pick<LiveRuns, 'open' | 'sighted'>;
  /** The exporter's own counters that have alerts. They are saved with the fleet. */
  health?: { takeChanged(): boolean; save(): SavedFleet['health']; restore(saved: SavedFleet['health']): void };
}

/** The fleet as it is now: its nodes and keys, and the runs that last ran or still need a rerun. */
export class Fleet {
  /** The masters that are read, in the order of their sources. */
  readonly masters = new Set<string>();
  readonly overflow: Overflow = { node: 0, run: 0 };
  readonly nodes: KnownNodes;
  readonly keys = new Keys(
    this.overflow,
    () => this.#sources.now(),
    (master, nodes, at) => this.#remove(master, nodes, at),
  );
  readonly drift: Drift;
  readonly unanswered: Unanswered;
  readonly listening = new Listening();
  readonly lastRuns: LastRuns;
  readonly failures: Failures;
  readonly failedJobs = new FailedJobs(this.overflow);
  readonly lateReturns = new LateReturns(this.overflow);
  readonly #activity: NodeActivity;
  readonly #settings: FleetSettings;
  readonly #pki: PkiFolder | undefined;
  readonly #sources: FleetSources;
  readonly #notes = new NoteSchedule({ nodeCounts: () => this.#counts(), save: (which) => this.#save(which) });
  /** What was last taken from the PKI folder. */
  #listed: { listing?: KeyListing; version: number; millis: number } = { version: 0, millis: -Infinity };

  constructor(settings: FleetSettings, sources: FleetSources) {
    const labeller = new RunLabeller(settings.metadataLabels);
    const pkiDir = settings.pkiDir ?? settings.usualPkiDir;
    this.#settings = settings;
    this.#pki = pkiDir === undefined ? undefined : new PkiFolder(pkiDir);
    this.#sources = sources;
    this.nodes = new KnownNodes(settings.nodeExpiryMillis, this.masters, this.overflow, this.keys);
    this.#activity = new NodeActivity(this.nodes);
    this.drift = new Drift(sources.history, this.nodes, sources.now, (newer) => this.adopt(newer));
    this.unanswered = new Unanswered(this.#activity, this.overflow);
    this.lastRuns = new LastRuns(labeller);
    this.failures = new Failures(labeller, this.overflow);
  }

  addMaster(master: string): void {
    this.masters.add(master);
    this.nodes.ofMaster(master);
    this.keys.ofMaster(master);
  }

  published(job: Job): void {
    this.keys.published(job);
    if (this.keys.recentCount > 0) this.#notes.changed();
  }

  answered(job: Job, part: Readonly<NodePart>): void {
    const { master, jid, call } = job;
    // The correlation has just noted the time, which saves a look at the clock for each return.
    this.#activity.answered({ master, jid, call, peer: job.seen.peer }, part, job.arrivedMillis);
    if (part.verdict?.result !== 'no_return') this.keys.returned(master, part.node, part.end ?? 0);
    this.#notes.changed();
  }

  returnedLate(late: LateReturn): void {
    const { root, jid, call, node, start, result } = late;
    const { master, peer } = root;
    const nowMillis = this.#sources.now();
    this.#activity.answered({ master, jid, call, peer }, { node, start, ...result }, nowMillis);
    this.#activity.setRun(root, traceIdOf(root), jid, node);
    this.unanswered.returnedLate(late);
    this.failedJobs.returnedLate(late, nowMillis);
    if (peer === undefined && !call.dry) this.lateReturns.add(late, nowMillis);
    this.#notes.changed();
  }

  stateRunEnded(stateRun: StateRun): void {
    this.#activity.stateRunEnded(stateRun, this.#sources.now());
    this.#notes.changed();
  }

  closed(trace: Trace, traced: boolean): void {
    const { root, tree } = trace;
    const nowMillis = this.#sources.now();
    this.#activity.closed(trace, traced);
    this.missed(trace);
    this.unanswered.closed(trace, traced, nowMillis);
    this.failedJobs.closed(trace, traced, nowMillis);
    this.#notes.changed();
    if (tree.kind === 'job' && (tree.children.length === 0 || tree.batch)) return;
    // A run that has just ended on the bus comes after all that are known, whatever their stamps say.
    if (!tree.rebuilt && !tree.gap && tree.verdict?.result !== 'incomplete') {
      const correct = (time: number): number =>
        time > tree.end + MAX_DISORDER && !isReplayed(tree.end, time, nowMillis * 1000) ? tree.start - 1 : time;
      this.lastRuns.correctTimes(root.master, correct);
      this.failures.correctTimes(root.master, correct);
    }
    this.lastRuns.closed(trace);
    this.failures.closed(trace, nowMillis);
  }

  /** Notes the nodes that did not answer a trace's jobs. */
  missed(trace: Trace, imported?: boolean): void {
    const { downVersion } = this.nodes;
    this.#activity.missed(trace, (node) => this.keys.isAccepted(node), imported);
    if (this.nodes.downVersion !== downVersion) this.#notes.changed();
  }

  /** Takes in returns that did not pass the live pipeline, in any order. They count in no total. */
  adopt(newer: NodesInHistory['newer']): void {
    for (const each of newer) {
      // The key of a node in an import may have been deleted before the first start.
      const isKeyless = this.keys.byMaster.get(each.master)?.isListed && !this.keys.isAccepted(each.node);
      if (this.nodes.get(each.node) || !isKeyless) this.#activity.adopt(each, this.#sources.now());
    }
    this.#notes.changed();
  }

  sighted(fact: Sighted, master: string): void {
    const { how, nodes, at } = fact;
    const isKey =
      how === 'accepted' || how === 'pending' || how === 'denied' || how === 'rejected' || how === 'removed';
    if (isKey) for (const node of nodes) this.keys.changed(master, node, how === 'removed' ? undefined : how, at);
    if (how === 'presence') this.keys.confirm(master, nodes, at);
    if (how === 'accepted') this.#sources.liveRuns?.sighted(fact, master);
    if (!isKey || fact.isLogin) this.#activity.sighted(fact, master, this.#sources.now());
    this.#notes.changed();
  }

  /** Reads the PKI folder, if there is one. A key that has left it was removed with no event, or while the bus was not read. */
  async readKeys(): Promise<{ master: string; isReadable: boolean } | undefined> {
    const [master] = this.masters;
    if (!this.#pki || master === undefined) return undefined;
    const isCertain = this.#settings.pkiDir !== undefined;
    const { version } = this.keys;
    this.#listed.millis = this.#sources.now();
    const listing = await this.#pki.read();
    // A master that keeps its keys elsewhere leaves the usual folder empty.
    const isReadable = !!listing && (isCertain || listing.size > 0);
    this.keys.ofMaster(master).isListed = isReadable;
    // An event that came meanwhile may be newer than the listing.
    if (
      listing &&
      version === this.keys.version &&
      (listing !== this.#listed.listing || version !== this.#listed.version)
    ) {
      Object.assign(this.#listed, { listing, version });
      this.keys.listed(master, listing, isCertain);
      this.#notes.changed();
    }
    return isCertain || listing ? { master, isReadable } : undefined;
  }

  /** Brings what comes from history and the PKI folder up to date, if that is due. It is to be called every second or so. */
  async refresh(): Promise<void> {
    const nowMillis = this.#sources.now();
    if (this.listening.tick(nowMillis)) this.#notes.changed();
    if (this.#pki && Math.abs(nowMillis - this.#listed.millis) >= READ_KEYS_MILLIS) await this.readKeys();
    await this.drift.refresh();
  }

  /** A row for each node, in no order. Its drift is that of history's last answer. */
  rows(isWanted?: (node: string) => boolean): FleetRow[] {
    return fleetRows(this, this.#sources.now(), isWanted);
  }

  /** The same, with the nodes that the open runs have given up on, and without what has expired. */
  currentRows(isWanted?: (node: string) => boolean): FleetRow[] {
    for (const { trace } of this.#sources.liveRuns?.open() ?? []) this.missed(trace);
    this.#expire();
    return this.rows(isWanted);
  }

  /** Answers the question `fleet`, for all nodes or for those `among` some. Rejects with `QueryError`. */
  async ask(query: ValidQuery<'fleet'>, among?: ReadonlySet<string>): Promise<FleetAnswer> {
    await this.readKeys();
    await this.drift.read();
    const isNode = globMatcher(query.node);
    const rows = this.currentRows((node) => isNode(node) && (!among || among.has(node)));
    return answerFleet(rows, query, this.#sources.now());
  }

  /** What has to outlive a restart and has changed, as plain JSON. It is to be stored at once. */
  dueNotes(isLast: boolean): FleetNotes<SavedFleet> {
    if (this.#sources.health?.takeChanged()) this.#notes.changed();
    return this.#notes.due(this.#sources.now(), isLast);
  }

  /** Restores what `dueNotes` last gave, before the first event. Returns false for anything else. */
  restore(notes: FleetNotes<unknown>): boolean {
    const saved = readNotes(notes);
    if (!saved) return notes.all === undefined;
    this.lastRuns.restore(saved.lastRuns);
    this.failures.restore(saved);
    this.failedJobs.restore(saved.failedJobs ?? []);
    this.lateReturns.restore(saved.lateReturns ?? []);
    this.nodes.restore(saved.nodes);
    this.unanswered.restore(saved.silences);
    this.keys.restore(saved);
    this.listening.restore(saved.listening);
    this.#sources.health?.restore(saved.health);
    this.#notes.changed();
    return true;
  }

  #counts(): { all: number; recent: number } {
    const { all, recent } = this.nodes.counts();
    const keys = [...this.keys.byMaster.values()].reduce((sum, { byNode }) => sum + byNode.size, 0);
    return { all: Math.max(all, keys), recent: recent + this.keys.recentCount };
  }

  #expire(): void {
    const nowMillis = this.#sources.now();
    this.keys.expire(nowMillis - this.#settings.nodeExpiryMillis);
    this.nodes.expire(nowMillis);
  }

  /** Takes nodes out of every view of the present, unless another master still has their keys. */
  #remove(master: string, names: string[], at: Micros): void {
    const nodes = names.filter((node) => !this.keys.isAccepted(node));
    for (const node of nodes) this.nodes.remove(node);
    this.unanswered.removed(nodes);
    this.#sources.history.removeNodes(nodes, at);
    this.#sources.liveRuns?.sighted({ kind: 'sighted', how: 'removed', nodes, at }, master);
    this.#notes.changed();
  }

  #save(which: 'all' | 'recent'): SavedFleet {
    const nowMillis = this.#sources.now();
    if (which === 'all') this.#expire();
    return {
      lastRuns: this.lastRuns.all(),
      ...this.failures.save(),
      failedJobs: this.failedJobs.current(nowMillis),
      lateReturns: this.lateReturns.current(nowMillis),
      ...this.nodes.save(which),
      silences: this.unanswered.current([], nowMillis),
      keys: this.keys.save(which),
      listening: this.listening.save(),
      health: this.#sources.health?.save(),
    };
  }
}
