import { readAnnouncement } from './announcements.ts';
import { functionName, minionCall, type RawCall, readCall, readTarget, runsStates } from './calls.ts';
import { type Micros, stateDuration, parseStamp } from './clock.ts';
import { describeEvent, readCustomEvent, senderOf } from './custom-events.ts';
import { killedJobsIn } from './error-text.ts';
import { dataOf, type Needed, type SaltEvent } from './event.ts';
import type { Returned, Dispatched, Fact, Polled } from './facts.ts';
import { LastPlainReturn } from './last-plain-return.ts';
import { MAX_ID_LENGTH } from './limits.ts';
import { readGrains, readSighting } from './minions.ts';
import { packageContents } from './packages.ts';
import { parseTraceParent, type Policy } from './policy.ts';
import { inventedIn } from './saved-notes.ts';
import { progressRow } from './state-rows.ts';
import { describeState, readMinionReturn } from './states.ts';
import { readRunReport, stepsIn } from './steps.ts';
import { BadEvent, isTruthy, mapOf, nameOf, namesOf, type SaltMap, valueAtPath } from './values.ts';

const ROOT = 'salt/';
const FIND_JOB = 'saltutil.find_job';
const KILLS = /^saltutil\.(?:(?:kill|term|signal)_job|(?:kill|term)_all_jobs)$/;
const LAUNCHED = 'Started in a separate process';
/** Salt's housekeeping, which says nothing about a run and is not even decoded. */
const HOUSEKEEPING =
  /^(?:\d{20}(?:_\d+)?$|minion\/refresh\/|minion_(?:start|ping)$|syndic(?:_start$|\/)|cluster\/|_salt_|__|salt\/(?:job|run|wheel|event|stats|fileserver|queue|syndic|netapi|reactors|cluster|master|minion|error|presence|engines\/\w+\/start)(?:\/|$))/;

/** A syndic forwards its own master's events under its name. The first form is gone in Salt 3008. */
const SYNDIC_LISTING = /\/(?:(\d{20}(?:_\d+)?)|salt\/job\/([^/]+)\/new)$/;

function partEnd(tag: string, from: number): number {
  const slash = tag.indexOf('/', from);
  return slash < 0 ? tag.length : slash;
}

/** The parts of `salt/<family>/<jid>/<what>/<rest>`, each empty if it is not there. `split` is slower. */
function splitTag(tag: string): Record<'family' | 'jid' | 'what' | 'rest', string> {
  const family = tag.startsWith(ROOT) ? ROOT.length : tag.length;
  const jid = partEnd(tag, family) + 1;
  const what = partEnd(tag, jid) + 1;
  const rest = partEnd(tag, what) + 1;
  return {
    family: tag.slice(family, jid - 1),
    jid: tag.slice(jid, what - 1),
    what: tag.slice(what, rest - 1),
    rest: tag.slice(rest),
  };
}

/** Turns events into facts. It reads the tag first, and decodes only what that kind of event needs. */
export class FactReader {
  readonly #policy: Policy;
  /** The cluster peer that the event being read names. */
  #peer: string | undefined;
  #lastPlain: LastPlainReturn | undefined;

  constructor(policy: Policy) {
    this.#policy = policy;
  }

  /** The meaning of an event, if it has one. `arrival` stands in for a missing stamp. Throws `BadEvent`. */
  read(event: SaltEvent, arrival: Micros): Fact | undefined {
    const repeated = this.#lastPlain?.readAgain(event, arrival);
    if (repeated) return repeated;
    this.#peer = undefined;
    const fact = this.#read(event, arrival);
    if (fact && this.#peer !== undefined) fact.peer = this.#peer;
    return fact;
  }

  #read(event: SaltEvent, arrival: Micros): Fact | undefined {
    const { tag } = event;
    const { family, jid, what, rest } = splitTag(tag);
    const open = (needed: Needed = 'outline'): [SaltMap, Micros] => {
      if (jid.length > MAX_ID_LENGTH) throw new BadEvent('bad_data', `a jid is over ${MAX_ID_LENGTH} characters`);
      const data = dataOf(event, needed);
      this.#peer = nameOf(data.__peer_id)?.slice(0, MAX_ID_LENGTH);
      return [data, parseStamp(data._stamp) ?? arrival];
    };

    if (jid && what) {
      if (family === 'job') {
        if (what === 'ret' && rest) {
          const [data, at] = open(this.#policy.states);
          const fact = this.#returned(jid, rest, data, at);
          if (fact?.kind === 'returned' && data.return === true)
            this.#lastPlain = LastPlainReturn.of(event, fact, this.#policy);
          return fact;
        }
        if (what === 'prog' && rest)
          return this.#progressed(jid, undefined, ...sentBy(rest.slice(0, partEnd(rest, 0)), open('progress')));
        if (what === 'new') return this.#published(jid, ...fromMaster(open()));
        if (what === 'start' && rest) return { kind: 'alive', jid, at: sentBy(rest, open())[1], nodes: [rest] };
      } else if (family === 'run' || family === 'wheel') {
        if (what === 'new' || what === 'ret') {
          return this.#onMaster(jid, family === 'run' ? 'runner' : 'wheel', what, ...fromMaster(open()));
        }
        if (what === 'args') return this.#dispatched(jid, ...fromMaster(open()));
        if (what === 'saltscope') {
          const [data, at] = fromMaster(open());
          return readAnnouncement(rest, { jid, at }, data, this.#policy);
        }
      } else if (family === 'state_result') {
        return this.#progressed(jid, tag, ...sentBy(what, open()));
      } else if (family === 'batch') {
        // Each progress event of a batch repeats every return so far, so those are not decoded at all.
        if (what !== 'new' && what !== 'complete' && what !== 'halted') return undefined;
        const [data, at] = fromMaster(open());
        const target = readTarget({ target: data.tgt, targetType: data.tgt_type }, this.#policy);
        const nodes = namesOf(valueAtPath(data, 'state.all_minions'));
        return { kind: 'batched', jid, at, nodes, target, over: what !== 'new' };
      } else if (family === 'beacon') {
        return { kind: 'sighted', at: sentBy(jid, open())[1], nodes: [jid], how: 'beacon' };
      } else if (family === 'minion' && what === 'start') {
        return { kind: 'sighted', at: sentBy(jid, open())[1], nodes: [jid], how: 'start' };
      }
    }
    if (tag === 'salt/auth' || tag === 'salt/key' || tag === 'salt/presence/present') {
      return readSighting(tag, ...fromMaster(open()));
    }
    const listing = tag.startsWith('syndic/') ? SYNDIC_LISTING.exec(tag) : null;
    if (listing) {
      const [data, at] = fromMaster(open());
      return { kind: 'listed', jid: listing[1] ?? listing[2]!, at, nodes: namesOf(data.minions) };
    }
    if (HOUSEKEEPING.test(tag)) return undefined;
    const [data, at] = open();
    return readCustomEvent(tag, at, data, this.#policy);
  }

  #published(jid: string, data: SaltMap, at: Micros): Fact | undefined {
    const nodes = namesOf(data.minions);
    // Minions behind a syndic have no key on this master, so it lists them as missing.
    if (data.fun === FIND_JOB) return polled('asked', data.arg, [...nodes, ...namesOf(data.missing)], at);
    const call = readCall(minionCall(data, data.arg), this.#policy);
    const saltSpan = parseTraceParent(data.traceparent);
    return { kind: 'started', jid, at, nodes, saltSpan, call: { ...call, ...this.#policy.metadata(data.metadata) } };
  }

  #returned(jid: string, tagged: string, data: SaltMap, at: Micros): Returned | Polled | undefined {
    const node = nameOf(data.id) ?? tagged;
    // The master fills in a return's `id`. A minion can also fire an event of its own under any tag.
    if (data.cmd === '_minion_event' || node !== tagged || node.length > MAX_ID_LENGTH) {
      throw new BadEvent('forged', 'a return was not sent by the minion that its tag names');
    }
    const name = functionName(data.fun);
    const given = data.fun_args ?? data.arg;
    if (name === FIND_JOB) return isTruthy(data.return) ? polled('alive', given, [node], at) : undefined;

    const policy = this.#policy.ofNode(node);
    const isStateRun = runsStates(name, given);
    // The publish may have been missed, and with it the secrets that the states' names and errors can repeat.
    if (isStateRun || data.retcode) policy.scrubber.learn(given);
    const returned = name === 'state.orchestrate' ? { ...data, return: stepsIn(data.return) } : data;
    const result = readMinionReturn(returned, isStateRun, policy);
    const packages = isStateRun ? undefined : packageContents(name, data.return, given, policy);
    if (packages) result.contents = { ...result.contents, ...packages };
    // Returners see `req` for every job that a minion started itself, and `return_job: nocache` gives `nocache` on the bus.
    const hasNoJid = jid === 'req' || jid === 'nocache';
    const isLocal = hasNoJid || data.tgt === node || data.tgt === 'salt-call';
    return {
      kind: 'returned',
      jid: hasNoJid ? `${jid}_${node}_${at}` : jid,
      at,
      node,
      result,
      call: () => readCall(minionCall(data, given), policy),
      origin: data.schedule ? 'schedule' : isLocal ? 'salt-call' : undefined,
      schedule: data.schedule ? policy.name(data.schedule) : undefined,
      pid: typeof data.pid === 'number' ? data.pid : undefined,
      metadata: data.metadata ? () => policy.metadata(data.metadata) : undefined,
      echo: result.verdict.cause === 'minion_busy' && namesOf(data.return).some((line) => line.includes(jid)),
      grains: result.verdict.result === 'success' ? readGrains(name, given, data.return, policy) : undefined,
      killed: KILLS.test(name) ? killedJobsIn(data.return) : undefined,
    };
  }

  /** A state with `fire_event` sends a custom event, whose `tag` is given, in place of its progress event. */
  #progressed(jid: string, tag: string | undefined, data: SaltMap, at: Micros): Fact | undefined {
    const sender = senderOf(data);
    const payload = mapOf(data.data) ?? data;
    const row = progressRow(payload.ret);
    const policy = sender === undefined ? this.#policy : this.#policy.ofNode(sender);
    const event = tag === undefined ? undefined : describeEvent(tag, at, data, policy);
    // The steps of an orchestration report from the master, with nothing wrapped around them.
    if (!row || sender === undefined) {
      return event
        ? { kind: 'fired', at, event, jids: [jid], fromMinion: sender !== undefined }
        : { kind: 'alive', jid, at, nodes: [] };
    }
    // Salt 3008 reports a parallel state as it is launched, with no result yet, and never as it ends.
    if (row.result === null && row.comment() === LAUNCHED) return { kind: 'alive', jid, at, nodes: [sender] };
    const order = typeof row.order === 'number' ? row.order : 0;
    const state = describeState(row, order, { start: at - (stateDuration(row.duration) ?? 0), end: at }, policy);
    const { id } = state;
    return {
      kind: 'progressed',
      jid,
      at,
      node: sender,
      order,
      id,
      failed: state.verdict.outcome === 'failed',
      state: () => state,
      total: typeof payload.len === 'number' ? payload.len : undefined,
      event: event && { ...event, state: id },
    };
  }

  #onMaster(jid: string, client: 'runner' | 'wheel', what: 'new' | 'ret', data: SaltMap, at: Micros): Fact {
    const raw = { client, function: data.fun, arguments: data.fun_args, user: data.user, invented: inventedIn(data) };
    const call = readCall(raw, this.#policy);
    if (call.orchestrationJid === jid) call.nested = false;
    if (what === 'new') {
      return { kind: 'started', jid, at, call, nodes: [], saltSpan: parseTraceParent(data.traceparent) };
    }
    return { kind: 'ended', jid, at, call, report: readRunReport(data, call.isOrchestration, this.#policy) };
  }

  #dispatched(jid: string, data: SaltMap, at: Micros): Dispatched | undefined {
    const { type } = data;
    const options = mapOf(data.args) ?? {};
    let raw: RawCall;
    if (type === 'runner' || type === 'wheel') {
      raw = { client: type, function: data.name, arguments: data.args, keywords: data.kwargs };
    } else if (type === 'state' || type === 'function') {
      raw = {
        client: 'minion',
        function: type === 'state' ? stateFunction(options.arg) : data.name,
        arguments: options.arg,
        keywords: options.kwarg,
        target: data.tgt,
        targetType: options.tgt_type,
      };
    } else {
      return undefined;
    }
    const call = readCall(raw, this.#policy);
    const split = type === 'wheel' ? undefined : options.batch ? 'batch' : options.subset ? 'subset' : undefined;
    const name = this.#policy.name(data.name) ?? call.function;
    return { kind: 'dispatched', jid, at, type, name, call, split, relayed: '__peer_id' in data };
  }
}

/** A `salt.state` step does not say which function it will call, but its argument does. */
function stateFunction(given: unknown): string {
  const [first] = namesOf(given);
  return first === undefined ? 'state.highstate' : first.endsWith('.sls') ? 'state.top' : 'state.sls';
}

function polled(kind: Polled['kind'], given: unknown, nodes: string[], at: Micros): Polled | undefined {
  const [jid] = namesOf(given);
  return jid === undefined ? undefined : { kind, jid, at, nodes };
}

/** Passes on an event whose tag names a minion, unless the master says that another sent it. */
function sentBy(node: string, opened: [SaltMap, Micros]): [SaltMap, Micros] {
  if ((senderOf(opened[0]) ?? node) !== node || node.length > MAX_ID_LENGTH) {
    throw new BadEvent('forged', 'an event was not sent by the minion that its tag names');
  }
  return opened;
}

/** Passes on an event that only the master may fire. */
function fromMaster(opened: [SaltMap, Micros]): [SaltMap, Micros] {
  if (senderOf(opened[0]) !== undefined) throw new BadEvent('forged', "a minion fired an event under the master's tag");
  return opened;
}
