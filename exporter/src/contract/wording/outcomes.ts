/** The wording of where a run left its nodes. It also runs in the browser. */
import { OUTCOME_KINDS, OUTCOME_WORDS } from '../outcome-kinds.ts';
import type { NodeCounts } from '../outcomes.ts';
import type { NodeRow, RunSummary } from '../runs.ts';
import type { NodeList, NodeOutcome, RunOutcome, OutcomeKind } from '../findings.ts';
import { countText, locationOf } from './findings.ts';

/** What decides the word for a run, step or node. */
export type Condition = Pick<NodeRow, 'status'> & Partial<Pick<NodeRow, 'cause' | 'notReached'>>;

const DRY_WORDS: Partial<typeof OUTCOME_WORDS> = { failed: 'would fail', done: 'would succeed' };

const NOTES: Partial<typeof OUTCOME_WORDS> = {
  interrupted: 'the job may still be running there',
  failed_late: 'returned after Salt had stopped waiting',
  succeeded_late: 'returned after Salt had stopped waiting',
};

/** Says why some nodes are not called done, if there are any. */
export function stoppedText({ nodes, neverRan }: RunOutcome): string | undefined {
  if (!nodes.some(({ kind }) => kind === 'stopped')) return undefined;
  return neverRan.length > 0
    ? 'nodes may have work left: Salt does not say which ones those steps were for'
    : 'nodes may have work left: Salt does not say whether more steps were to come';
}

/** A word as the start of a heading. */
export const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** Past this many different steps, nodes are listed without them. */
const MAX_STEPS_NAMED = 3;

/** A word that says more than the status does: "not reached", "interrupted" or "killed". */
export function statusWord({ cause, notReached }: Condition): string | undefined {
  if (notReached) return OUTCOME_WORDS.not_reached;
  return cause === 'interrupted' || cause === 'killed' ? OUTCOME_WORDS[cause] : undefined;
}

/** Such as "attempt 2" while it runs, and "2 attempts" afterwards. Empty if it was not retried. */
export function attemptsText({ attempts, status }: Pick<NodeRow, 'attempts' | 'status'>): string {
  if (!(attempts > 1)) return '';
  return status === 'running' ? `attempt ${attempts}` : `${attempts} attempts`;
}

/** What else a person should know of a node, beside its status. */
export const nodeMarks = (row: NodeRow): string[] =>
  [
    row.dry && 'dry run',
    row.late && 'late',
    row.rolledBack && row.outcome !== 'rolled_back' && OUTCOME_WORDS.rolled_back,
    attemptsText(row),
  ].filter((mark): mark is string => !!mark);

/** Says why a run counts as stalled. `idle` is a formatted duration. */
export const stalledText = (idle: string): string =>
  `no job is open, and nothing has happened for ${idle}: check that its runner is alive`;

/** Whether a run is stalled. */
export const isStalled = (run: Partial<RunSummary>): run is { stalledSince: number } =>
  run.status === 'running' && typeof run.stalledSince === 'number';

/** The word for a kind of outcome. */
export const outcomeWord = (kind: OutcomeKind, dry: boolean): string => (dry && DRY_WORDS[kind]) || OUTCOME_WORDS[kind];

/** The same in a run's outcome. Until the run ends, a later step may still come to a node. */
export const outcomeHeading = (kind: OutcomeKind, run: Pick<RunSummary, 'dry' | 'status'>): string =>
  capitalised(kind === 'done' && run.status === 'running' && !run.dry ? 'done so far' : outcomeWord(kind, run.dry));

/** The word for a kind of outcome where no step follows it. */
export const countedWord = (kind: OutcomeKind, dry: boolean): string =>
  kind === 'stopped' ? 'may have work left' : outcomeWord(kind, dry);

/** How many nodes are shown under each outcome, the most urgent first. Those rolled back include any that failed. */
export const shownCounts = ({ outcomeCounts, rolledBackNodes }: NodeCounts): [OutcomeKind, number][] =>
  OUTCOME_KINDS.flatMap((kind): [OutcomeKind, number][] => {
    const count = kind === 'rolled_back' ? rolledBackNodes : outcomeCounts[kind];
    return count ? [[kind, count]] : [];
  });

/** Such as "2 failed, 8 rolled back (2 after failing), 1 not reached". */
export function outcomeCountsText(counts: NodeCounts, run: Pick<RunSummary, 'dry' | 'status'>): string {
  const texts = shownCounts(counts).map(([kind, count]) => {
    const word = kind === 'done' ? outcomeHeading(kind, run).toLowerCase() : countedWord(kind, run.dry);
    const twice = count - (counts.outcomeCounts[kind] ?? 0);
    const note = twice === 0 ? '' : ` (${twice < count ? `${countText(twice)} ` : ''}after failing)`;
    return `${countText(count)} ${word}${note}`;
  });
  return texts.join(', ');
}

/** Some nodes with the words that go before and after their names. */
export interface OutcomeLine extends NodeList {
  before: string;
  after: string;
}

/** The nodes of one kind: a line for each step, or one line where that would be too many, unless `full`. */
export function outcomeLines({ kind, count, nodes, steps }: NodeOutcome, full: boolean): OutcomeLine[] {
  const note = NOTES[kind] ? ` (${NOTES[kind]})` : '';
  const isByStep = full || kind === 'stopped' || steps.length <= MAX_STEPS_NAMED;
  if (steps.length === 0 || !isByStep) {
    return [{ count, nodes, before: '', after: (isByStep ? '' : ' at different steps') + note }];
  }
  const lines = steps.map(({ within, step: id, ...list }) => {
    const step = locationOf({ within, step: id });
    return kind === 'stopped'
      ? { ...list, before: `${step}: `, after: '' }
      : { ...list, before: '', after: ` at ${step}${note}` };
  });
  const rest = count - steps.reduce((sum, step) => sum + step.count, 0);
  return rest > 0 ? [...lines, { count: rest, nodes: [], before: '', after: ' at other steps' }] : lines;
}
