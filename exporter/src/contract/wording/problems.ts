/** How problems are worded, in the commands, the reports, log records and notifications alike. */
import type { ProblemRow, Suspect } from '../problems.ts';
import { formatTime } from './durations.ts';
import { nodesText } from './findings.ts';
import type { RunDetail } from '../findings.ts';

type Failing = Pick<ProblemRow, 'kind' | 'sls' | 'state' | 'function' | 'subject'>;

/** What fails, in a few words: "nginx", "step deploy", "highstate" or "service.restart nginx". */
export function problemName({ kind, sls, state, function: name, subject }: Failing): string {
  if (kind === 'job') return subject ? `${name} ${subject}` : name;
  return kind === 'compile' ? (sls ?? name) : `${kind === 'step' ? 'step ' : ''}${state}`;
}

/** One sentence with no full stop, and without the reason: "nginx fails on 40 nodes since 2030-01-31 02:10:00 UTC". */
export function problemText(problem: ProblemRow): string {
  const { kind, back, since, resolvedAt } = problem;
  const isOpen = resolvedAt === null;
  const verb = kind === 'compile' ? `${isOpen ? 'does' : 'did'} not compile` : isOpen ? 'fails' : 'failed';
  const count = isOpen ? problem.openNodeCount : problem.nodeCount;
  const start = `${problemName(problem)} ${verb}${back ? ' again' : ''}${count > 0 ? ` on ${nodesText(count)}` : ''}`;
  return isOpen
    ? `${start} since ${formatTime(since)}`
    : `${start} from ${formatTime(since)} to ${formatTime(resolvedAt)}`;
}

/** What changed: "libssl3 3.2.0", "nginx-conf (file.managed)" or "service.restart nginx". */
export function changeName(change: Suspect): string {
  if (change.package !== null) return `${change.package} ${change.version || 'removed'}`;
  if (change.state !== null) return `${change.state} (${change.function})`;
  return change.subject ? `${change.function} ${change.subject}` : change.function;
}

/** Where a change was made: "on 40 of 40 failing nodes and 0 of 260 healthy". */
export function changeSpread(change: Suspect, group: 'failing' | 'recovered' = 'failing'): string {
  const { failingNodes, failingTotal, healthyNodes, healthyTotal } = change;
  const healthy =
    healthyTotal > 0 ? ` and ${healthyNodes} of ${healthyTotal} healthy` : ', with no healthy node to compare';
  return `on ${failingNodes} of ${failingTotal} ${group} ${failingTotal === 1 ? 'node' : 'nodes'}${healthy}`;
}

/** A suspect on one line. With `recovered`, it is one of `fixedBy`. */
export const suspectText = (change: Suspect, group: 'failing' | 'recovered' = 'failing'): string =>
  `${changeName(change)} at ${formatTime(change.time)}, ${changeSpread(change, group)}` +
  ` (${change.strong ? 'strong' : 'weak'} evidence)`;

/** Whether a change is more common on the failing nodes than on the healthy ones, as far as there are any. */
export const standsOut = ({ failingNodes, failingTotal, healthyNodes, healthyTotal }: Suspect): boolean =>
  healthyTotal === 0 || failingNodes * healthyTotal > healthyNodes * failingTotal;

/** A problem's first suspect, or why it has none. */
export function firstSuspectText(
  problem: Pick<ProblemRow, 'kind' | 'suspects' | 'compared' | 'comparedNodes' | 'newOnNodes'>,
): string {
  const { kind, suspects, compared, comparedNodes, newOnNodes } = problem;
  if (suspects[0] && standsOut(suspects[0])) return suspectText(suspects[0]);
  if (suspects[0]) return 'none stands out: the healthy nodes had the same changes';
  if (!compared) return 'not worked out yet';
  if (comparedNodes > 0)
    return 'none: Salt changed nothing unusual on these nodes, so the states, the pillar or something outside Salt changed';
  if (newOnNodes > 0) return `none: the state is new on ${nodesText(newOnNodes)}, and has never succeeded there`;
  return kind === 'step' ? 'none: the step failed on the master' : 'none: no earlier success is known to compare with';
}

/** What `explain` and the reports say of a run's problem. Suspects are those of its latest time, which may not be the run's. */
export function aboutProblemOf(
  { findings, endTime }: Pick<RunDetail, 'findings' | 'endTime'>,
  problem: ProblemRow | undefined,
): { problem: string; suspect?: string } | undefined {
  if (!problem) return findings.problem === undefined ? undefined : { problem: findings.problem };
  const isLatest = !problem.back || (endTime ?? Infinity) >= problem.since;
  const isKnown = isLatest && problem.comparedNodes + problem.newOnNodes > 0;
  return {
    problem: `${problem.id}: ${problemText(problem)}`,
    suspect: isKnown ? firstSuspectText(problem) : undefined,
  };
}
