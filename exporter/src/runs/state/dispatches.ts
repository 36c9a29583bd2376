import type { Changes, Writable } from './changes.ts';
import { DispatchIndex } from './dispatch-index.ts';
import type { Dispatch, OrchestrationJid } from './records.ts';

type NewDispatch = Omit<Dispatch, 'orchestrationJid' | 'index' | 'claimed' | 'jobs'>;

/** Owns the dispatches, and the index of those that a job can still match. */
export class Dispatches {
  readonly #changes: Changes;
  readonly #index = new DispatchIndex();

  constructor(changes: Changes) {
    this.#changes = changes;
  }

  get unclaimed(): Omit<DispatchIndex, 'add' | 'delete'> {
    return this.#index;
  }

  add(orchJid: OrchestrationJid, fields: NewDispatch): Dispatch {
    const { id, dispatches } = orchJid;
    const dispatch = { ...fields, orchestrationJid: id, index: dispatches.length, claimed: false, jobs: [] };
    this.#changes.editOrchestrationJid(id, orchJid).dispatches.push(dispatch);
    this.#index.add(dispatch);
    return dispatch;
  }

  /** Indexes the dispatches of orchestration jids that come from the checkpoint. */
  restore(orchJids: readonly OrchestrationJid[]): void {
    const unclaimed = orchJids.flatMap(({ dispatches }) => dispatches).filter(({ claimed }) => !claimed);
    for (const dispatch of unclaimed.sort((a, b) => a.at - b.at)) this.#index.add(dispatch);
  }

  /** Notes that another master of a cluster repeated it. */
  addMaster(dispatch: Dispatch, master: string): void {
    if (!dispatch.masters.includes(master)) this.#edit(dispatch).masters.push(master);
  }

  claim(dispatch: Dispatch): void {
    this.#edit(dispatch).claimed = true;
    this.#index.delete(dispatch);
  }

  setSpanJid(dispatch: Dispatch, jid: string | undefined): void {
    this.#edit(dispatch).spanJid = jid;
  }

  /** Lets no further job match the dispatches of an orchestration jid that is about to be removed. */
  stopMatching({ dispatches }: OrchestrationJid): void {
    for (const dispatch of dispatches) this.#index.delete(dispatch);
  }

  #edit(dispatch: Dispatch): Writable<Dispatch> {
    return this.#changes.editOrchestrationJid(dispatch.orchestrationJid, dispatch);
  }
}
