import { LRUCache } from 'lru-cache';
import { type Micros, SECOND } from '../../salt/clock.ts';
import type { FrameSink } from '../../salt/frames.ts';
import { BadEvent, mapOf, type SaltMap } from '../../salt/values.ts';
import { parseSaltJson } from '../salt-json.ts';
import { eventOf, isPublish, masterReturn, planJob, type StoredJob } from '../stored/job.ts';
import { stepsOf } from '../stored/timing.ts';
import { type EtcdKey, fieldsOf, isWhole, jobOf, meaningOf, type PartialReturn, SHARED_JID } from './keys.ts';

/** No key says that it is a return's last, so one is read when its keys have stopped coming for this long. */
const SETTLE: Micros = SECOND / 2;
/** A run's return waits longer, for those of its last job to be stored before it. */
const RUN_SETTLE: Micros = 2 * SETTLE;
const GIVE_UP: Micros = 600 * SECOND;
const REMEMBERED_EVENTS = 200_000;

type Pending = PartialReturn & { lastWrite: Micros; fields?: SaltMap };

/** Turns the returner's writes, which come one key at a time, into events. Time is passed in. */
export class WriteReader implements FrameSink {
  readonly #sink: FrameSink;
  readonly #pending = new Map<string, Pending>();
  /** The tags that were sent. Salt writes most returns twice: whole as the job's load, then key by key. */
  readonly #sent = new LRUCache<string, true>({ max: REMEMBERED_EVENTS });

  constructor(sink: FrameSink) {
    this.#sink = sink;
  }

  /** Passes on an event unless it has been passed on before. */
  event(event: Parameters<FrameSink['event']>[0]): void {
    if (this.#sent.has(event.tag)) return;
    if (!event.tag.startsWith(`salt/job/${SHARED_JID}/`)) this.#sent.set(event.tag, true);
    this.#sink.event(event);
  }

  badEvent(error: BadEvent): void {
    this.#sink.badEvent(error);
  }

  /** Waits for the rest of these returns, in place of any that it was waiting for. */
  expect(partial: PartialReturn[], now: Micros): void {
    this.#pending.clear();
    for (const each of partial) this.#pending.set(`${each.jid}/${each.node}`, { ...each, lastWrite: now });
  }

  written(key: EtcdKey, now: Micros): void {
    const meaning = meaningOf(key.key);
    if (meaning?.kind === 'latest') return this.#close(`${SHARED_JID}/${meaning.node}`);
    if (meaning?.kind === 'load') return this.#loaded(meaning.jid, mapOf(parseSaltJson(key.value)), now);
    if (!meaning) return;
    const { jid, node, field } = meaning;
    const id = `${jid}/${node}`;
    if (this.#sent.has(`salt/job/${jid}/ret/${node}`) || this.#sent.has(`salt/run/${jid}/ret`)) return;
    if (jid === SHARED_JID && this.#pending.get(id)?.keys.has(field)) this.#close(id);
    const keys = this.#pending.get(id)?.keys ?? new Map<string, EtcdKey>();
    // The map stays in the order of the last writes.
    this.#pending.delete(id);
    this.#pending.set(id, { jid, node, keys: keys.set(field, key), lastWrite: now });
  }

  /** Sends the returns that have settled, and gives up on those that never became whole. */
  settle(now: Micros): void {
    for (const [id, pending] of this.#pending) {
      const quiet = now - pending.lastWrite;
      if (quiet < SETTLE) continue;
      const fields = (pending.fields ??= fieldsOf(pending.keys));
      if (quiet >= (!isWhole(fields) ? GIVE_UP : masterReturn(fields.return) ? RUN_SETTLE : SETTLE)) this.#close(id);
    }
  }

  #loaded(jid: string, load: SaltMap | undefined, now: Micros): void {
    if (!load || jid === SHARED_JID || masterReturn(load.return)) return;
    if (isPublish(load)) this.#send(jobOf(jid, load, []));
    else if (typeof load.id === 'string' && isWhole(load)) this.#returned(jid, load.id, load, now);
  }

  #close(id: string): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    this.#pending.delete(id);
    const { jid, node, keys, lastWrite } = pending;
    const fields = pending.fields ?? fieldsOf(keys);
    if (isWhole(fields)) return this.#returned(jid, node, fields, lastWrite);
    if (keys.has('return'))
      this.badEvent(new BadEvent('bad_data', `the return of ${node} for job ${jid} stayed half written`));
  }

  #returned(jid: string, node: string, fields: SaltMap, writtenAt: Micros): void {
    const job = jobOf(jid, undefined, [[node, fields]]);
    // The master's own clock is better than ours, wherever the return shows it.
    const isTimed = '_stamp' in fields || stepsOf(masterReturn(fields.return)?.return).length > 0;
    this.#send(isTimed ? job : { ...job, returns: job.returns.map((stored) => ({ ...stored, writtenAt })) });
  }

  #send(job: StoredJob): void {
    for (const event of planJob(job).events.map(eventOf)) if (event) this.event(event);
  }
}
