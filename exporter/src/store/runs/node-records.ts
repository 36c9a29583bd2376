/** Takes a run's tree apart into a record for each node, and puts it together again, whole or for one node. */
import type { NodeRow } from '../../contract/runs.ts';
import type { NodePart } from '../../trees/node-part.ts';
import { allWork, type JobTree, mapNodes, type WorkTree } from '../../trees/tree.ts';
import { NODE_PART } from '../records/values.ts';

/** What is stored of one node in one run. */
export interface NodeRecord {
  /** Absent for a node that only answered a probe. */
  row?: NodeRow;
  /** Its part in each job: that job's position among the tree's jobs, its own among the job's nodes, and the part. */
  parts: [job: number, position: number, part: unknown][];
}

/** Chooses what is kept of a node's part in a job. */
export type Reduce = (part: NodePart, job: JobTree) => NodePart;

const jobsOf = (tree: WorkTree): JobTree[] => allWork(tree).filter((work) => work.kind === 'job');

/** One node of a run, with its parts as they are in the tree. */
export interface NodeInTree {
  name: string;
  row?: NodeRow;
  parts: [index: number, position: number, part: NodePart, job: JobTree][];
}

export function nodesOf(tree: WorkTree, rows: readonly NodeRow[]): NodeInTree[] {
  const nodes = new Map<string, NodeInTree>();
  for (const row of rows) nodes.set(row.node, { name: row.node, row, parts: [] });
  jobsOf(tree).forEach((job, index) => {
    job.nodes.forEach((part, position) => {
      if (!nodes.has(part.node)) nodes.set(part.node, { name: part.node, parts: [] });
      nodes.get(part.node)!.parts.push([index, position, part, job]);
    });
  });
  return [...nodes.values()];
}

export const encodeParts = ({ parts }: NodeInTree, reduce: Reduce): NodeRecord['parts'] =>
  parts.map(([index, position, part, job]) => [index, position, NODE_PART.encode(reduce(part, job))]);

/** A copy of a tree whose jobs have no nodes. */
export const withoutNodes = (tree: WorkTree): WorkTree => mapNodes(tree, () => []);

/** Puts these nodes back into a tree from `withoutNodes`. */
export function putNodes(tree: WorkTree, records: readonly NodeRecord[]): void {
  const jobs = jobsOf(tree);
  const parts = records.flatMap((record) => record.parts).sort((a, b) => a[1] - b[1]);
  for (const [job, , part] of parts) jobs[job]!.nodes.push(NODE_PART.decode(part));
}
