import type { Changes, Writable } from './changes.ts';
import type { Job, OrchestrationJid } from './records.ts';

type Ownership = Pick<OrchestrationJid, 'owner' | 'candidates' | 'hasPlaceholder'>;

/** Owns the orchestration jids that are in use, and which run each belongs to. */
export class OrchestrationJids {
  readonly #changes: Changes;
  readonly #byId = new Map<string, OrchestrationJid>();
  readonly #runsWithout = new Set<Job>();

  constructor(changes: Changes) {
    this.#changes = changes;
  }

  get byId(): ReadonlyMap<string, OrchestrationJid> {
    return this.#byId;
  }

  /** The unfinished runs that will dispatch their steps under a jid that is not known yet, oldest first. */
  runsWithout(): Job[] {
    return [...this.#runsWithout].filter((run) => !run.verdict);
  }

  add(orchJid: OrchestrationJid): void {
    this.#byId.set(orchJid.id, this.#edit(orchJid));
  }

  remove(orchJid: OrchestrationJid): void {
    this.#byId.delete(this.#edit(orchJid).id);
  }

  update(orchJid: OrchestrationJid, ownership: Partial<Ownership>): void {
    Object.assign(this.#edit(orchJid), ownership);
  }

  addNestedRun(orchJid: OrchestrationJid, run: Job): void {
    this.#edit(orchJid).nestedRuns.push(run.jid);
  }

  /** Takes a run off every list of candidates, because its own jid is certain or it has ended. */
  dropCandidate({ jid }: Job): void {
    for (const orchJid of this.#byId.values()) {
      const { candidates } = orchJid;
      if (candidates.includes(jid)) this.update(orchJid, { candidates: candidates.filter((other) => other !== jid) });
    }
  }

  /** Sets the jid that a run dispatches its steps under. */
  setFor(run: Job, id: string | undefined): void {
    this.#changes.editJob(run, run).orchestrationJid = id;
    this.track(run);
  }

  /** Keeps `runsWithout` up to date with a job that was published or restored. */
  track(job: Job): void {
    if (job.call.isOrchestration && job.seen.published && !job.orchestrationJid) this.#runsWithout.add(job);
    else this.forget(job);
  }

  forget(job: Job): void {
    this.#runsWithout.delete(job);
  }

  #edit(orchJid: OrchestrationJid): Writable<OrchestrationJid> {
    return this.#changes.editOrchestrationJid(orchJid.id, orchJid);
  }
}
