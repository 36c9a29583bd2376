/** Takes a run's tree apart into a record for each node, and puts it together again, whole or for one node. */
import type { NodeRow } from '../../progress/views.ts';
import type { NodePart } from '../../trees/node-part.ts';
import { allWork, type JobTree, type WorkTree } from '../../trees/tree.ts';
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

const jobsOf = (tree: WorkTree): JobTree[] => [...allWork(tree)].filter((work) => work.kind === 'job');

/** Removes the nodes from `tree`, and gives their records by name. */
export function takeNodes(tree: WorkTree, rows: readonly NodeRow[], reduce: Reduce): Map<string, NodeRecord> {
  const records = new Map(rows.map((row): [string, NodeRecord] => [row.node, { row, parts: [] }]));
  jobsOf(tree).forEach((job, index) => {
    job.nodes.forEach((part, position) => {
      if (!records.has(part.node)) records.set(part.node, { parts: [] });
      records.get(part.node)!.parts.push([index, position, NODE_PART.encode(reduce(part, job))]);
    });
    job.nodes = [];
  });
  return records;
}

/** Puts these nodes back into a tree that `takeNodes` has emptied. */
export function putNodes(tree: WorkTree, records: readonly NodeRecord[]): void {
  const jobs = jobsOf(tree);
  const parts = records.flatMap((record) => record.parts).sort((a, b) => a[1] - b[1]);
  for (const [job, , part] of parts) jobs[job]!.nodes.push(NODE_PART.decode(part));
}
