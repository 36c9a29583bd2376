/** How the panel shows each kind of outcome. The exporter's module supplies the kinds and their words. */
import { countBy } from '../../../exporter/src/contract/lists.ts';
import * as words from '../../../exporter/src/contract/wording/outcomes.ts';
import type { NodeRow, OutcomeKind, Status } from '../../../exporter/src/contract/types.ts';

/** The status whose icon and colour stand for each kind. A node that may have work left does not look done. */
export const KIND_LOOKS: Record<OutcomeKind, Status> = {
  failed: 'failure',
  killed: 'no_return',
  interrupted: 'incomplete',
  no_return: 'no_return',
  incomplete: 'incomplete',
  rolled_back: 'incomplete',
  failed_late: 'failure',
  succeeded_late: 'success',
  not_reached: 'skip',
  running: 'running',
  waiting: 'waiting',
  stopped: 'skip',
  done: 'success',
  skipped: 'skip',
};

/** A kind's name where no step follows it. */
export const kindLabel = (kind: OutcomeKind, dry = false): string =>
  kind === 'stopped' ? 'Stopped early' : words.capitalised(words.outcomeWord(kind, dry));

/** The word for a node's status. */
export const nodeLabel = (row: NodeRow): string => kindLabel(row.outcome, row.dry);

/** The status whose icon and colour a node has. */
export const nodeLook = (row: NodeRow): Status => KIND_LOOKS[row.outcome];

/** Every kind that a node counts under. */
export function kindsOf(row: NodeRow): OutcomeKind[] {
  const kind = row.outcome;
  const kinds = [kind];
  if (row.rolledBack && kind !== 'rolled_back') kinds.push('rolled_back');
  if (row.late) kinds.push(row.status === 'failure' ? 'failed_late' : 'succeeded_late');
  return kinds;
}

/** How many nodes count under each kind. */
export const countByKind = (nodes: readonly NodeRow[]): Map<OutcomeKind, number> =>
  countBy(nodes.flatMap(kindsOf), (kind) => kind);
