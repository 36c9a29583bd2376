import { DataFrameView, type DataFrame } from '@grafana/data';
import type { RowOf } from '../../exporter/src/contract/types.ts';
import { nodesText } from '../../exporter/src/contract/wording/findings.ts';
import type { TextAnnotation } from './change-annotations.ts';

/** A row of the `problems` frame, as far as it is read. */
type FlatProblem = Record<'what' | 'suspect', string> &
  Pick<RowOf<'problems'>, 'id' | 'status' | 'back' | 'reason' | 'since' | 'resolvedAt' | 'nodeCount' | 'openNodeCount'>;

function annotationOf(problem: FlatProblem): TextAnnotation {
  const { id, status, back, what, reason, suspect, since, resolvedAt } = problem;
  const count = resolvedAt === null ? problem.openNodeCount : problem.nodeCount;
  return {
    time: since,
    timeEnd: resolvedAt ?? Math.max(since, Date.now()),
    title: `${what}: ${status}${count > 0 ? ` on ${nodesText(count)}` : ''}`,
    lines: [
      reason,
      `Suspect: ${suspect}`,
      `Problem ${id}${back ? '. It came back; only its latest time is marked' : ''}`,
    ],
    tags: ['problem', status],
  };
}

/** A region for each problem in a `problems` frame, from its start until it was resolved, or until now. */
export const problemAnnotations = (frame: DataFrame): TextAnnotation[] =>
  frame.name === 'problems' ? new DataFrameView<FlatProblem>(frame).toArray().map(annotationOf) : [];
