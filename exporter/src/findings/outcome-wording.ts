/** The wording of where a run left its nodes. Like `wording.ts`, it also runs in the browser. */
import type { NodeRow, RunSummary, Status } from '../progress/views.ts';
import type { NodeList, NodeOutcome, Outcome, OutcomeKind } from './views.ts';
import { locationOf } from './wording.ts';

/** What decides the word for a run, step or node. An older exporter sends only the status. */
export type Condition = Pick<NodeRow, 'status'> & Partial<Pick<NodeRow, 'cause' | 'notReached'>>;

const KIND_OF: Record<Status, OutcomeKind> = {
  failure: 'failed',
  no_return: 'no_return',
  incomplete: 'incomplete',
  running: 'running',
  waiting: 'waiting',
  success: 'done',
  skip: 'skipped',
};

const WORDS: Record<OutcomeKind, string> = {
  failed: 'failed',
  killed: 'killed',
  interrupted: 'interrupted',
  no_return: 'no return',
  incomplete: 'incomplete',
  rolled_back: 'rolled back',
  failed_late: 'failed late',
  succeeded_late: 'succeeded late',
  not_reached: 'not reached',
  running: 'running',
  waiting: 'waiting',
  stopped: 'got as far as',
  done: 'done',
  skipped: 'skipped',
};
const DRY_WORDS: Partial<typeof WORDS> = { failed: 'would fail', done: 'would succeed' };

const NOTES: Partial<typeof WORDS> = {
  interrupted: 'the job may still be running there',
  failed_late: 'returned after Salt had stopped waiting',
  succeeded_late: 'returned after Salt had stopped waiting',
};

/** Every kind of outcome, the most urgent first. */
export const OUTCOME_KINDS = Object.keys(WORDS) as OutcomeKind[];

/** Says why some nodes are not called done, if there are any. */
export function stoppedText({ nodes, neverRan }: Outcome): string | undefined {
  if (!nodes.some(({ kind }) => kind === 'stopped')) return undefined;
  return neverRan.length > 0
    ? 'nodes may have work left: Salt does not say which ones those steps were for'
    : 'nodes may have work left: Salt does not say which steps were still to come';
}

/** A word as the start of a heading. */
export const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** Past this many different steps, nodes are listed without them. */
const MAX_STEPS_NAMED = 3;

/** A word that says more than the status does: "not reached", "interrupted" or "killed". */
export function statusWord({ cause, notReached }: Condition): string | undefined {
  if (notReached) return WORDS.not_reached;
  return cause === 'interrupted' || cause === 'killed' ? WORDS[cause] : undefined;
}

/** The one kind of outcome that a node's row has. */
export function outcomeKind({ status, cause, notReached, rolledBack, stoppedEarly }: NodeRow): OutcomeKind {
  if (notReached) return 'not_reached';
  if (status === 'success' && rolledBack) return 'rolled_back';
  if (status === 'success') return stoppedEarly ? 'stopped' : 'done';
  return cause === 'interrupted' || cause === 'killed' ? cause : KIND_OF[status];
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
    row.rolledBack && outcomeKind(row) !== 'rolled_back' && WORDS.rolled_back,
    attemptsText(row),
  ].filter((mark): mark is string => !!mark);

/** Says why a run counts as stalled. `idle` is a formatted duration. */
export const stalledText = (idle: string): string =>
  `no job is open, and nothing has happened for ${idle}: check that its runner is alive`;

/** Whether a run is stalled. An older exporter does not say. */
export const isStalled = (run: Partial<RunSummary>): run is { stalledSince: number } =>
  run.status === 'running' && typeof run.stalledSince === 'number';

/** The word for a kind of outcome. */
export const outcomeWord = (kind: OutcomeKind, dry: boolean): string => (dry && DRY_WORDS[kind]) || WORDS[kind];

/** The same in a run's outcome. Until the run ends, a later step may still come to a node. */
export const outcomeHeading = (kind: OutcomeKind, run: Pick<RunSummary, 'dry' | 'status'>): string =>
  capitalised(kind === 'done' && run.status === 'running' && !run.dry ? 'done so far' : outcomeWord(kind, run.dry));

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
