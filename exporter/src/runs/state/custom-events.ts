import type { CustomEvent, Fired } from '../../salt/facts.ts';
import type { NodePart } from '../../trees/node-part.ts';
import type { Limits } from '../settings.ts';
import type { Changes } from './changes.ts';
import type { Job, OrchestrationJid } from './records.ts';

const MAX_UNLINKED_EVENTS = 256;

/** Whether a list has this event, or a repeat of it. */
export const hasEvent = (events: readonly CustomEvent[] | undefined, { at, tag, node }: CustomEvent): boolean =>
  events?.some((other) => other.at === at && other.tag === tag && other.node === node) ?? false;

/** Owns the custom events: those of jobs, nodes and orchestration jids, and the recent ones that belong to none yet. */
export class CustomEvents {
  readonly #changes: Changes;
  readonly #limits: Limits;
  #unlinked: Fired[] = [];

  constructor(changes: Changes, limits: Limits) {
    this.#changes = changes;
    this.#limits = limits;
  }

  get unlinked(): readonly Fired[] {
    return this.#unlinked;
  }

  addToJob(job: Job, event: CustomEvent): void {
    this.#add(job, this.#changes.editJob(job, job.events).list, event);
  }

  addToNode(job: Job, part: NodePart, event: CustomEvent): void {
    this.#add(job, (this.#changes.editNode(job, part).events ??= []), event);
  }

  addToOrchestrationJid(orchJid: OrchestrationJid, owner: Job, event: CustomEvent): void {
    this.#add(owner, this.#changes.editOrchestrationJid(orchJid.id, orchJid).events, event);
  }

  moveToNestedRun(orchJid: OrchestrationJid, run: Job, isOwn: (event: CustomEvent) => boolean): void {
    const moved = orchJid.events.filter(isOwn);
    if (moved.length === 0) return;
    this.#changes.editOrchestrationJid(orchJid.id, orchJid).events = orchJid.events.filter((event) => !isOwn(event));
    for (const event of moved) this.addToJob(run, event);
  }

  addUnlinked(fact: Fired): void {
    if (this.#unlinked.push(fact) > MAX_UNLINKED_EVENTS) this.#unlinked.shift();
    this.#changes.unlinkedEventsChanged();
  }

  /** Removes the unlinked events that fit, and gives them. */
  takeUnlinked(fits: (fact: Fired) => boolean): Fired[] {
    const taken = this.#unlinked.filter(fits);
    if (taken.length === 0) return taken;
    this.#unlinked = this.#unlinked.filter((fact) => !taken.includes(fact));
    this.#changes.unlinkedEventsChanged();
    return taken;
  }

  #add(job: Job, events: CustomEvent[], event: CustomEvent): void {
    if (hasEvent(events, event)) return;
    if (this.#limits.admits('events_per_span', events.length)) events.push(event);
    else this.#changes.editJob(job, job.events).dropped++;
  }
}
