import { jidTime, type Micros } from './clock.ts';
import type { CustomEvent, Fired } from './facts.ts';
import type { Policy } from './policy.ts';
import { mapOf, nameOf, type SaltMap, textOf, valueAtPath } from './values.ts';

const NODE_NAME = /^[\w.:@-]{1,255}$/;
const STATE_RESULT = /^salt\/state_result\/[^/]+\/[^/]+\//;
const MODULE_FUNCTION = /^\w+\.\w+$/;

/** The minion that sent an event. The master wraps what a minion fires as `{id, tag, data}`, and vouches for `id`. */
export function senderOf(data: SaltMap): string | undefined {
  return data.cmd === '_minion_event' || ('tag' in data && 'data' in data) ? nameOf(data.id) : undefined;
}

/** A tag without the part that only says which run it is. */
export const shortTag = (tag: string): string =>
  tag.replace(STATE_RESULT, '').replace(/^.*\/\d{20}(?:_\d+)?\/(?=.)/, '');

/** Describes a custom event, unless the settings leave its tag out. */
export function describeEvent(tag: string, at: Micros, data: SaltMap, given: Policy): CustomEvent | undefined {
  if (!given.keepsEvent(tag)) return undefined;
  const sender = senderOf(data);
  const policy = sender === undefined ? given : given.ofNode(sender);
  const payload = (sender === undefined ? data : mapOf(data.data)) ?? {};
  // A milestone's message is written for Saltscope. Any other event's data has to be opted in.
  const isMilestone = payload.saltscope === 'milestone';
  const { exportEventData } = policy.settings;
  // Data of which nothing is exported is not decoded.
  if (!payload.ret && (isMilestone || exportEventData.some((key) => valueAtPath(payload, key) !== undefined))) {
    policy.scrubber.learn(payload);
  }
  const about = textOf(payload.node);
  // `fire_event: True` ends the tag with the state's name.
  const [run = ''] = STATE_RESULT.exec(tag) ?? [];
  return {
    tag: policy.name(run ? run + policy.scrubber.commands.inLabel(tag.slice(run.length)) : tag)!,
    at,
    node: sender ?? (about && NODE_NAME.test(about) ? policy.name(about) : undefined),
    message: isMilestone ? policy.name(payload.message) : undefined,
    data: policy.pick(payload, exportEventData),
  };
}

/** Reads an event whose tag is none of Salt's own. */
export function readCustomEvent(tag: string, at: Micros, data: SaltMap, policy: Policy): Fired | undefined {
  // For each failed state, the master repeats its return under the tag `<module>.<function>`.
  if (MODULE_FUNCTION.test(tag) && 'result' in data && 'retcode' in data) return undefined;
  const event = describeEvent(tag, at, data, policy);
  if (!event) return undefined;
  const fromMinion = senderOf(data) !== undefined;
  const payload = fromMinion ? mapOf(data.data) : data;
  const named = [nameOf(payload?.__pub_jid), nameOf(payload?.jid)].filter((jid) => jid !== undefined);
  const inTag = tag.match(/(?<!\d)\d{20}(?:_\d+)?(?!\d)/g)?.filter((jid) => jidTime(jid) !== undefined) ?? [];
  return { kind: 'fired', at, event, fromMinion, jids: [...new Set([...inTag.reverse(), ...named])] };
}
