/** The message of each event: what, where, since when, the error, the first suspect, who ran it, and a link. */
import type { FailureGroup, NodeList, RunDetail } from '../contract/findings.ts';
import { type PageAddress, pageLink, sentTraceId, traceLink } from '../contract/page-links.ts';
import type { ProblemRow, Suspect } from '../contract/problems.ts';
import type { NodeRow, RunSummary } from '../contract/runs.ts';
import { formatSeconds, formatTime, roughly } from '../contract/wording/durations.ts';
import * as findings from '../contract/wording/findings.ts';
import { capitalised, outcomeCountsText, statusWord } from '../contract/wording/outcomes.ts';
import { changeName, firstSuspectText, problemName, problemText, suspectText } from '../contract/wording/problems.ts';
import { plural, STATUS_TEXT } from '../contract/wording/runs.ts';
import { MAX_REASON_LENGTH, type Message, messageId, quoted } from './message.ts';
import type { LinkSettings } from './settings.ts';

const SHOWN = { nodes: 5, failures: 3 };
const MAX_LOCATION_LENGTH = 160;
const ENDINGS: Partial<Record<RunSummary['status'], string>> = { success: 'succeeded', incomplete: 'never finished' };

const lines = (...all: (string | false | null | undefined)[]): string[] => all.flatMap((line) => line || []);

const nodeNames = ({ nodes, count }: NodeList): string =>
  findings.namesText({ nodes: nodes.slice(0, SHOWN.nodes).map((node) => quoted(node)), count }, SHOWN.nodes);

const byUser = (user: string | null): string => (user === null ? '' : ` by ${quoted(user)}`);

function linksTo(settings: LinkSettings, page: PageAddress, command: string, traceId?: string): string[] {
  const trace = traceId && traceLink(settings.traceUrl, traceId);
  const own =
    settings.externalUrl === null ? `See ${quoted(`saltscope ${command}`)}` : pageLink(settings.externalUrl, page);
  return lines(own, trace && `Trace: ${trace}`);
}

const startedLine = (run: RunSummary): string =>
  `Started${byUser(run.user)} on ${quoted(run.master)} at ${formatTime(run.startTime)}`;

const runName = ({ name, node }: RunSummary): string => quoted(name) + (node === null ? '' : ` for ${quoted(node)}`);

function failureLine(failure: FailureGroup): string {
  const { location, detail } = findings.describeFailure(failure);
  const where = lines(
    location && `at ${quoted(location, MAX_LOCATION_LENGTH)}`,
    failure.count > 0 && `on ${nodeNames(failure)}`,
  );
  const stderr = failure.stderr?.trim().split('\n').at(-1);
  const error =
    quoted(detail, MAX_REASON_LENGTH) + (stderr ? `, with stderr ${quoted(stderr, MAX_LOCATION_LENGTH)}` : '');
  return `${[failure.tolerated ? 'Tolerated' : 'Error', ...where].join(' ')}: ${error}`;
}

export function runFinished(run: RunSummary, found: RunDetail['findings'], settings: LinkSettings): Message {
  const { jid, status } = run;
  const stopped = statusWord(run);
  const ending = stopped ? `was ${stopped}` : (ENDINGS[status] ?? (status === 'skip' ? 'was skipped' : 'failed'));
  const took = formatSeconds(((run.endTime ?? run.startTime) - run.startTime) / 1000);
  const counts = outcomeCountsText(run, run);
  const rollback = found.rollback && findings.describeRollback(found.rollback);
  const more = found.failures.length - SHOWN.failures;
  return {
    event: 'run.finished',
    id: messageId('run.finished', run.master, jid, status),
    lines: lines(
      `${STATUS_TEXT[status].mark} ${runName(run)}${run.dry ? ' (dry run)' : ''} ${ending} after ${took}${counts && `. Nodes: ${counts}`}`,
      ...found.failures.slice(0, SHOWN.failures).map(failureLine),
      more > 0 && `And ${plural(more, 'other failure')}`,
      rollback && `${capitalised(rollback.label!)} ${quoted(rollback.location!)}: ${rollback.detail}`,
      startedLine(run),
    ),
    links: linksTo(settings, { page: 'run', id: jid }, `explain ${jid}`, sentTraceId(run)),
    isBad: status !== 'success',
    rows: { run },
    problem: found.problem,
  };
}

/** A step that is past its threshold. */
export interface SlowStep {
  orchestration: string;
  step: string;
  startTime: number;
  seconds: number;
  usualSeconds: number;
}

export function stepSlow(run: RunSummary, step: SlowStep, rows: readonly NodeRow[], settings: LinkSettings): Message {
  const nodes = rows.flatMap((row) => (row.status === 'running' ? row.node : []));
  const within = step.orchestration === run.name ? '' : `${quoted(step.orchestration)} in `;
  return {
    event: 'step.slow',
    id: messageId('step.slow', run.master, run.jid, step.orchestration, step.step),
    lines: lines(
      `! Step ${quoted(step.step)} of ${within}${runName(run)} is slow: ${roughly(step.seconds * 1000)} so far, and usually ${formatSeconds(step.usualSeconds)}`,
      nodes.length > 0 && `Still running on ${nodeNames({ nodes, count: nodes.length })}`,
      startedLine(run),
    ),
    links: linksTo(settings, { page: 'run', id: run.jid }, `watch ${run.jid}`, run.traceId),
    isBad: true,
    rows: { run, step },
  };
}

/** The shared wording names a change by `function` alone if it has nothing else, so that can carry the quoted name. */
const changeLine = (change: Suspect, group: 'failing' | 'recovered'): string =>
  suspectText({ ...change, package: null, state: null, subject: null, function: quoted(changeName(change)) }, group);

const suspectLine = (problem: ProblemRow): string =>
  `First suspect: ${problem.suspects[0] ? changeLine(problem.suspects[0], 'failing') : firstSuspectText(problem)}`;

/** Adds the first suspect of its problem to the message of a failed run, above who started it. */
export const withSuspect = (message: Message, problem: ProblemRow): Message => ({
  ...message,
  lines: [...message.lines.slice(0, -1), suspectLine(problem), ...message.lines.slice(-1)],
});

/** That a problem has opened, or if it has `resolvedAt` that it has ended. */
export function problemChanged(
  problem: ProblemRow,
  settings: LinkSettings,
  event: 'problem.opened' | 'problem.resolved',
): Message {
  const { id, since, fixedBy, kind } = problem;
  const isOpened = event === 'problem.opened';
  const name =
    quoted(problemName(problem)) + (kind === 'state' && problem.sls !== null ? ` of ${quoted(problem.sls)}` : '');
  const text = problemText({ ...problem, kind: kind === 'compile' ? kind : 'state', sls: name, state: name });
  const [nodes, count] =
    problem.openNodeCount > 0 ? [problem.openNodes, problem.openNodeCount] : [problem.nodes, problem.nodeCount];
  return {
    event,
    id: messageId(event, problem.master, id, since),
    lines: lines(
      isOpened ? `✗ ${text}` : `✓ Resolved: ${text}`,
      `Error${isOpened ? '' : ' was'}: ${quoted(problem.reason, MAX_REASON_LENGTH)}`,
      count > 0 && `Nodes: ${nodeNames({ nodes, count })}`,
      isOpened ? suspectLine(problem) : fixedBy[0] && `Changed before it ended: ${changeLine(fixedBy[0], 'recovered')}`,
      `First failed in run ${quoted(problem.firstRun)}${byUser(problem.user)} on ${quoted(problem.master)}`,
    ),
    links: linksTo(settings, { page: 'problem', id }, `problems ${id}`),
    isBad: isOpened,
    rows: { problem },
  };
}
