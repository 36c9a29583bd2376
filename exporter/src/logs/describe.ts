/** Words each log record, and gives it the attributes of its span. */
import { createHash } from 'node:crypto';
import { COMMAND_KEYS, packageText } from '../contract/wording/changes.ts';
import { printable } from '../printable.ts';
import { type Micros, SECOND } from '../salt/clock.ts';
import type { CustomEvent } from '../salt/facts.ts';
import { isBad, type Outcome, type StateCounts, type Verdict } from '../salt/verdict.ts';
import { ATTR, ATTR_PREFIX } from '../traces/attributes.ts';
import { type NodeAccount, spanEvent } from '../traces/describe.ts';
import type { Attributes, Span } from '../traces/span.ts';
import { jobSpanId, traceIdOf } from '../trees/ids.ts';
import { allWork, type JobTree, type Root, type WorkBranch } from '../trees/tree.ts';
import { eventKey, type HeldState } from './held.ts';
import { type EventName, LOG_ATTR, type LogRecord } from './record.ts';

const NAMED_IN_BODY = 5;
const NAMED_IN_JOB = 1000;

const ENDINGS: Record<Outcome, string> = {
  changed: 'succeeded with changes',
  unchanged: 'succeeded with no changes',
  would_change: 'would make changes',
  done: 'succeeded',
  failed: 'failed',
  blocked: 'was blocked',
  skipped: 'was skipped',
  never_answered: 'got no return',
  unfinished: 'did not finish',
};

/** Where in a trace a record belongs. */
export interface Place {
  /** The nearest span that is in the trace. */
  spanId: string | undefined;
  dry: boolean;
  /** What the record has besides the attributes of its own span. */
  inherited: Attributes;
}

/** A span as it was sent, or as it would have been, and how what it stands for ended. */
export interface Subject {
  span: Span;
  verdict: Verdict;
}

const prefixed = (prefix: string, fields: Attributes | undefined): Attributes =>
  Object.fromEntries(Object.entries(fields ?? {}).map(([key, value]) => [prefix + key, value]));

/** What every record of a job has: who started its run, and its metadata. */
export const inheritedFrom = (user: string | undefined, metadata: WorkBranch['metadata']): Attributes => ({
  ...(user !== undefined && { [ATTR.user]: user }),
  ...prefixed(ATTR_PREFIX.metadata, metadata),
});

/** Which run a record is of. Spans have this already. */
export const runAttributes = ({ jid, name, master }: Root): Attributes => ({
  [ATTR.runJid]: jid,
  [ATTR.runName]: name,
  [ATTR.master]: master,
});

const bodyOf = (text: string, dry: boolean): string => printable(dry ? `dry run: ${text}` : text);

function ending({ outcome, reason }: Verdict, dry: boolean, detail = ''): string {
  const words = ENDINGS[dry && outcome === 'changed' ? 'would_change' : outcome];
  return `${words}${detail}${reason ? `: ${reason}` : ''}`;
}

function finished(name: EventName, { span, verdict }: Subject, place: Place, text: string): LogRecord {
  const attributes: Attributes = { ...place.inherited, ...span.attributes, [LOG_ATTR.uid]: span.spanId };
  if (!attributes[ATTR.durationUnknown]) attributes[LOG_ATTR.seconds] = Math.round(span.end - span.start) / SECOND;
  if (verdict.reason !== undefined) attributes[ATTR.reason] = verdict.reason;
  if (place.dry) attributes[ATTR.dryRun] = true;
  return {
    name,
    at: span.end,
    severity: isBad(verdict.result) ? 'ERROR' : verdict.outcome === 'blocked' ? 'WARN' : 'INFO',
    body: bodyOf(text, place.dry),
    attributes,
    traceId: span.traceId,
    spanId: place.spanId,
  };
}

/** `salt.run.started`. It may go long before the run's span, so it has only what is known at the start. */
export function runStarted(root: Root, call: WorkBranch['call'], at: Micros, place: Place): LogRecord {
  const { sls, target, user } = call;
  const attributes: Attributes = {
    ...place.inherited,
    ...runAttributes(root),
    ...prefixed(ATTR_PREFIX.argument, call.arguments),
    [ATTR.jid]: root.jid,
    [ATTR.function]: call.function,
    ...(sls !== undefined && { [ATTR.sls]: sls }),
    ...(target !== undefined && { [ATTR.target]: target }),
    ...(call.node !== undefined && { [ATTR.runNode]: call.node }),
    ...(place.dry && { [ATTR.dryRun]: true }),
    [LOG_ATTR.uid]: `${jobSpanId(root.jid)}-started`,
  };
  const body = bodyOf(`${root.name} started${target ? ` on ${target}` : ''}${user ? ` by ${user}` : ''}`, place.dry);
  const traceId = traceIdOf(root);
  return { name: 'salt.run.started', at, severity: 'INFO', body, attributes, traceId, spanId: place.spanId };
}

/** `salt.run.finished`. */
export const runFinishedRecord = (name: string, run: Subject, place: Place): LogRecord =>
  finished('salt.run.finished', run, place, `${name} ${ending(run.verdict, place.dry)}`);

/** `salt.step.finished`. `run` is the name of its orchestration. */
export const stepFinished = (run: string, step: Subject, place: Place): LogRecord =>
  finished('salt.step.finished', step, place, `${run}: step ${step.span.name} ${ending(step.verdict, place.dry)}`);

/** `salt.job.finished`. A batch has the nodes of all its slices. */
export function jobFinished(job: JobTree, span: Span, place: Place): LogRecord {
  const { function: name, subject, target } = job.call;
  const user = place.inherited[ATTR.user] as string | undefined;
  const what = [name, subject, target && `on ${target}`, user && `by ${user}`].filter(Boolean).join(' ');
  const subjectOfRecord = { span, verdict: job.verdict! };
  const record = finished('salt.job.finished', subjectOfRecord, place, `${what} ${ending(job.verdict!, place.dry)}`);
  const parts = job.batch ? ([...allWork(job)] as JobTree[]).flatMap(({ nodes }) => nodes) : job.nodes;
  const failed = parts.filter(({ verdict }) => isBad(verdict?.result));
  const names = (some: typeof parts): string[] => some.slice(0, NAMED_IN_JOB).map(({ node }) => node);
  Object.assign(
    record.attributes,
    { [LOG_ATTR.uid]: `${span.spanId}-job` },
    user !== undefined && { [ATTR.user]: user },
    subject !== undefined && { [LOG_ATTR.subject]: subject },
    parts.length > 0 && { [LOG_ATTR.nodes]: names(parts), [ATTR.nodesTotal]: parts.length },
    failed.length > 0 && { [LOG_ATTR.failedNodes]: names(failed) },
  );
  return record;
}

function countsText(counts: StateCounts | undefined, dry: boolean): string {
  if (!counts) return '';
  const { total, changed, failed, would_change: pending } = counts;
  const parts = { changed: dry ? 0 : changed, 'would change': pending + (dry ? changed : 0), failed };
  const some = Object.entries(parts).flatMap(([words, count]) => (count > 0 ? `, ${count} ${words}` : []));
  return ` (${total} ${total === 1 ? 'state' : 'states'}${some.join('')})`;
}

/** `salt.node.finished`. `job` is the name of its job. */
export function nodeFinished(
  job: string,
  span: Span,
  { node, late, verdict, counts }: NodeAccount,
  place: Place,
): LogRecord {
  const how = ending(verdict, place.dry, countsText(counts, place.dry));
  return finished(
    'salt.node.finished',
    { span, verdict },
    place,
    `${node}${late ? ' (late return)' : ''}: ${job} ${how}`,
  );
}

function listText(items: readonly string[]): string {
  const more = items.length > NAMED_IN_BODY ? ` and ${items.length - NAMED_IN_BODY} more` : '';
  return items.length > 0 ? `: ${items.slice(0, NAMED_IN_BODY).join(', ')}${more}` : '';
}

/** `salt.state.changed` or `salt.state.failed`. */
export function stateFinished(node: string, span: Span, state: HeldState, place: Place): LogRecord {
  const { verdict, millis } = state;
  const packages = state.packages.map((change) => packageText(change, '->'));
  // The keys of a `pkg` state's changes are its packages.
  const changed = packages.length > 0 ? [] : state.changed;
  const failed = verdict.outcome === 'failed';
  const named = [...packages, ...changed.filter((key) => !COMMAND_KEYS.includes(key))];
  const what = failed ? ending(verdict, place.dry) : `changed${listText(named)}`;
  const name = failed ? 'salt.state.failed' : 'salt.state.changed';
  const record = finished(name, { span, verdict }, place, `${node}: ${state.function} ${span.name} ${what}`);
  const { attributes } = record;
  attributes[ATTR.hostName] = node;
  if (millis !== undefined) attributes[LOG_ATTR.seconds] = Math.round(millis * 1000) / SECOND;
  if (packages.length > 0) attributes[LOG_ATTR.packages] = packages;
  if (changed.length > 0) attributes[LOG_ATTR.changed] = changed;
  return record;
}

/** `salt.event`. */
export function eventFired(event: CustomEvent, traceId: string | undefined, place: Place): LogRecord {
  const { at, node, tag, message } = event;
  const attributes: Attributes = {
    ...place.inherited,
    ...spanEvent(event).attributes,
    ...(node !== undefined && { [ATTR.hostName]: node }),
    ...(place.dry && { [ATTR.dryRun]: true }),
    [LOG_ATTR.uid]: createHash('sha256').update(eventKey(event)).digest('hex').slice(0, 16),
  };
  const body = bodyOf(`${node ? `${node}: ` : ''}event ${tag}${message ? `: ${message}` : ''}`, place.dry);
  return { name: 'salt.event', at, severity: 'INFO', body, attributes, traceId, spanId: place.spanId };
}
