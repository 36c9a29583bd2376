import { orUndefined } from '../contract/attempt.ts';
import { callDigest, privateDigest, wordDigest } from './digest.ts';
import type { Call, Client } from './facts.ts';
import { subjectOf } from './functions.ts';
import type { Policy } from './policy.ts';
import { parseTraceParent } from './policy.ts';
import { inventedIn, UNKNOWN_SLS } from './saved-notes.ts';
import { REDACTED } from './secret-patterns.ts';
import { isTruthy, mapOf, nameOf, namesOf, type SaltMap, textOf, valueAtPath, walk } from './values.ts';

const STATE_FUNCTIONS = new Set([
  ...['apply', 'highstate', 'sls', 'sls_id', 'top', 'single', 'high', 'template', 'template_str', 'test', 'pkg']
    .concat('request', 'run_request', 'orchestrate')
    .map((name) => `state.${name}`),
  ...['apply', 'highstate', 'sls', 'single'].map((name) => `transactional_update.${name}`),
]);
/** It calls the function that its first argument names, and returns what that returns. */
const CALLS_ANOTHER = 'transactional_update.call';
const ORCHESTRATIONS = /^(?:state\.(?:orchestrate|orch|sls)(?:_high|_single)?|saltscope\.orch(?:estrate)?)$/;
const KEYWORD = /^([^\W\d][\w.-]*)=(?!=)([\s\S]*)$/;
const FUNCTION_NAME = /^[a-z_]\w*\.[a-z_]\w*$/;
const HIGHSTATE = 'highstate';
const MAX_HINTS = 32;
/** Where `test` stands among the positional arguments of a minion's state functions, and of the runner's. */
const POSITION_OF_TEST: Partial<Record<Client, Record<string, number>>> = {
  minion: { highstate: 0, sls: 1, top: 1, high: 1, sls_id: 2, single: 2, orchestrate: 2 },
  runner: { orchestrate: 2, orch: 2, sls: 2, orchestrate_high: 1, orchestrate_single: 2 },
};
const ALWAYS_DRY = new Set(['state.test', 'state.request']);
/** These take `mock=True`, with which Salt calls no state and reports that each succeeded. */
const CAN_MOCK = new Set(['state.apply', 'state.highstate', 'state.sls']);

/** A call as an event words it. */
export interface RawCall {
  client: Client;
  function: unknown;
  arguments: unknown;
  /** Keyword arguments, where the event has them apart from the rest. */
  keywords?: unknown;
  user?: unknown;
  target?: unknown;
  targetType?: unknown;
  invented?: Call['invented'];
}

/** The function or functions of a job, without the `runner.` or `wheel.` that the master's events put first. */
export function functionName(value: unknown): string {
  const name = typeof value === 'string' ? value : namesOf(value).join(',');
  return name.replace(/^(?:runner|wheel)\.(?=.*\.)/, '').slice(0, 128) || 'unknown';
}

/** Whether this function of a minion returns states, with these arguments. */
export const runsStates = (name: string, given: unknown): boolean =>
  STATE_FUNCTIONS.has(name === CALLS_ANOTHER && Array.isArray(given) ? functionName(given[0]) : name);

/** Keyword arguments come as a marked map, as `key=value` text, or as a last plain map to a runner or from a schedule. */
function splitArguments(raw: RawCall, name: string): { positional: unknown[]; keywords: SaltMap } {
  const positional: unknown[] = [];
  let keywords: SaltMap = { ...mapOf(raw.keywords) };
  const given: unknown[] = Array.isArray(raw.arguments) ? raw.arguments : [];
  // A syndic forwards a return without its schedule's name. But only `state.high` takes a map as its first argument.
  const endsInKeywords =
    raw.client !== 'minion' || (runsStates(name, given) && !(name === 'state.high' && given.length === 1));
  given.forEach((argument, index) => {
    const map = mapOf(argument);
    const [, key, value] = KEYWORD.exec(textOf(argument) ?? '') ?? [];
    if (map && (map.__kwarg__ || (endsInKeywords && index === given.length - 1))) keywords = { ...keywords, ...map };
    else if (key) keywords = { ...keywords, [key]: parseInline(value!) };
    else positional.push(argument);
  });
  return { positional, keywords };
}

const parseInline = (text: string): unknown =>
  (text.startsWith('{') && orUndefined((): unknown => JSON.parse(text))) || text;

/** A function's name without its module's. */
const shortName = (name: string): string => name.slice(name.indexOf('.') + 1);

function slsOf(name: string, positional: unknown[], keywords: SaltMap, policy: Policy): string | undefined {
  const short = shortName(name);
  if (positional[0] === UNKNOWN_SLS) return undefined;
  if (/single|high|template|pkg|top|run_request/.test(short)) return short === HIGHSTATE ? HIGHSTATE : undefined;
  const mods = namesOf(keywords.mods ?? positional[short === 'sls_id' ? 1 : 0]).join(',');
  if (mods) return policy.identifier(mods);
  return short === 'apply' || ALWAYS_DRY.has(name) ? HIGHSTATE : undefined;
}

/** An event can have an argument as it was typed, before the minion read it as YAML. */
const isOn = (value: unknown): boolean => /^(?:true|yes|on|1)$/i.test(nameOf(value) ?? '');

function isDry(client: Client, name: string, positional: unknown[], keywords: SaltMap): boolean {
  // It drops `test` from its arguments.
  if (name === 'state.run_request') return false;
  if (ALWAYS_DRY.has(name) || isOn(keywords.test) || (CAN_MOCK.has(name) && isOn(keywords.mock) && client === 'minion'))
    return true;
  return name.startsWith('state.') && isOn(positional[POSITION_OF_TEST[client]?.[shortName(name)] ?? -1]);
}

function describeOrchestration(keywords: SaltMap, policy: Policy): Partial<Call> {
  const { pillar } = keywords;
  const hints = new Set<string>();
  walk(pillar, (scalar) => {
    if (typeof scalar === 'string' && hints.size < MAX_HINTS) hints.add(privateDigest(wordDigest(scalar)));
  });
  const inPillar = policy.metadata(valueAtPath(pillar, 'metadata'));
  const given = policy.metadata(keywords.metadata);
  const orchestrationJid = nameOf(keywords.orchestration_jid);
  return {
    orchestrationJid,
    // A runner step always passes both on; a caller who chooses the jid seldom does.
    nested: orchestrationJid !== undefined && 'saltenv' in keywords,
    node: policy.name(
      policy.settings.nodeKeys.map((key) => valueAtPath(pillar, key)).find((v) => typeof v === 'string'),
    ),
    hints: [...hints],
    metadata: inPillar.metadata || given.metadata ? { ...inPillar.metadata, ...given.metadata } : undefined,
    traceParent: parseTraceParent(keywords.traceparent) ?? given.traceParent ?? inPillar.traceParent,
  };
}

/** What may be kept of a target. */
export function readTarget(
  { target, targetType }: Pick<RawCall, 'target' | 'targetType'>,
  policy: Policy,
): Pick<Call, 'target' | 'targetDigest'> {
  const shown = policy.name(namesOf(target).slice(0, 50).join(','))!;
  // A target by pillar can hold a secret, and the digest is stored.
  const digested = shown.includes(REDACTED) ? shown : target;
  return {
    target: shown,
    // A nodegroup or a range is published as what it expands to.
    targetDigest: targetType === 'nodegroup' || targetType === 'range' ? undefined : wordDigest(digested),
  };
}

/** Reduces a call to what may be kept of it, and learns the secrets in its arguments. */
export function readCall(raw: RawCall, policy: Policy): Call {
  const { client } = raw;
  const name = functionName(raw.function);
  const { positional, keywords } = splitArguments(raw, name);
  policy.scrubber.learn([positional, keywords]);

  const isOrchestration = client === 'runner' && ORCHESTRATIONS.test(name);
  const isStateRun = client === 'minion' && runsStates(name, raw.arguments);
  const [applied, given] =
    name === CALLS_ANOTHER ? [functionName(positional[0]), positional.slice(1)] : [name, positional];
  const call: Call = {
    client,
    function: name,
    runsStates: isStateRun,
    isOrchestration,
    user: policy.identifier(raw.user),
    dry: isDry(client, applied, given, keywords),
    // A wheel step announces only its keyword arguments, and not always as the job repeats them.
    digest: callDigest(client, name, client === 'wheel' ? '' : wordDigest([positional, keywords])),
    arguments: policy.pick({ ...positional, ...keywords }, policy.settings.exportArguments),
  };
  if (isStateRun && [keywords.exclude, keywords.whitelist].some(isTruthy)) call.excludes = true;
  if (isStateRun && isOn(keywords.terse)) call.terse = true;
  if (isStateRun && isTruthy(keywords.pillar)) call.inlinePillar = true;
  if (isStateRun && isTruthy(keywords.saltenv)) call.saltenv = policy.identifier(keywords.saltenv);
  const subject = client === 'minion' ? subjectOf(applied, given, keywords) : undefined;
  if (subject) call.subject = policy.name(subject);
  if (raw.invented) call.invented = raw.invented;
  // salt-ssh 3006 does not give the arguments, and only they say whether `state.apply` is a highstate.
  const isSlsUnknown = name === 'state.apply' && raw.arguments === undefined;
  if ((isStateRun || isOrchestration) && !isSlsUnknown) call.sls = slsOf(applied, given, keywords, policy);
  if (isOrchestration) return { ...call, ...describeOrchestration(keywords, policy) };

  if (raw.target !== undefined) {
    Object.assign(call, readTarget(raw, policy));
    call.byList = Array.isArray(raw.target) || raw.targetType === 'list';
  }
  if (client === 'runner' || name === 'saltutil.runner' || name === 'saltutil.wheel') {
    const named = namesOf([...positional, keywords.fun, keywords.name]).filter((word) => FUNCTION_NAME.test(word));
    if (named.length > 0) call.mentions = named.map(wordDigest);
  }
  if (client === 'runner' && name === 'event.send') call.sends = policy.name(keywords.tag ?? positional[0]);
  return call;
}

/** The call in a job's `new` event, or in a minion's return. `given` is its arguments. */
export function minionCall(data: SaltMap, given: unknown): RawCall {
  const { fun, user, tgt, tgt_type } = data;
  return {
    client: 'minion',
    function: fun,
    arguments: given,
    user,
    target: tgt,
    targetType: tgt_type,
    invented: inventedIn(data),
  };
}
