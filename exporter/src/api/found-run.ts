/** A run that has been found. Of a run on disk, only what is asked for is read. */
import type { Findings, RunDetail } from '../contract/findings.ts';
import type { RunView } from '../progress/live-runs.ts';
import { nodeEvents } from '../progress/node-events.ts';
import { nodeTimelines } from '../progress/node-timelines.ts';
import { stepViews } from '../progress/summaries.ts';
import type { RunTimeline } from '../contract/timeline.ts';
import { timelineInSteps } from '../progress/timeline.ts';
import type { NodeRow, RunSummary } from '../contract/runs.ts';
import type { PastRuns } from '../store/past-runs.ts';
import type { ComparedRun } from '../store/worker/reader.ts';
import type { NodePart } from '../trees/node-part.ts';
import { lacksStates, storedPart } from '../trees/node-states.ts';
import { allWork, mapNodes, type WorkTree } from '../trees/tree.ts';
import { stepsInTurns } from '../turns.ts';
import { Body } from './bodies.ts';
import { NotFound } from './errors.ts';
import { NodesBody } from './node-lists.ts';
import type { NodeResponse } from '../contract/types.ts';

/** A run, open or finished. */
export interface FoundRun {
  summary: RunSummary;
  /** What `History.compare` takes. */
  compared: ComparedRun;
  detail(): Promise<RunDetail>;
  rows(): Promise<readonly NodeRow[]>;
  /** The response with all of its rows, where that is quicker to make than they are. */
  rowsBody?(): Promise<Body>;
  node(name: string): Promise<NodeResponse | undefined>;
  timeline(): Promise<RunTimeline>;
  /** The same as a response. `previous` is the last one to the same request. */
  timelineBody(previous?: Body): Promise<Body>;
}

/** Where open jobs have more states than fit in memory, a node's are read from history. */
async function withAllStates(tree: WorkTree, node: string, disk: PastRuns['disk']): Promise<WorkTree> {
  const whole = new Map<NodePart, NodePart>();
  for (const job of allWork(tree)) {
    const part = job.kind === 'job' ? job.nodes.find((each) => each.node === node) : undefined;
    if (part && lacksStates(part)) whole.set(part, await disk.call('withAllStates', job.jid, part));
  }
  return whole.size === 0 ? tree : mapNodes(tree, ({ nodes }) => nodes.map((part) => whole.get(part) ?? part));
}

/** A run that is open, or not on disk yet. */
export const runInMemory = (
  { trace, summary, rows }: RunView,
  findings: () => Findings | Promise<Findings>,
  disk?: PastRuns['disk'],
): FoundRun => ({
  summary,
  // It is posted to a thread that reads the states from history.
  get compared() {
    return mapNodes(trace.tree, ({ nodes }) => nodes.map((part) => storedPart(part, nodes.length, true)));
  },
  detail: async () => ({ ...summary, steps: stepViews(trace.tree), findings: await findings() }),
  rows: () => Promise.resolve(rows),
  timeline: async () => stepsInTurns(timelineInSteps({ trace, summary }, await findings())),
  async timelineBody(previous) {
    return NodesBody.of(await this.timeline(), previous);
  },
  async node(name) {
    const node = rows.find((row) => row.node === name);
    const tree = node && disk ? await withAllStates(trace.tree, name, disk) : trace.tree;
    const timeline = nodeTimelines(tree).get(name);
    return node && timeline && { node, events: nodeEvents(name, timeline) };
  },
});

/** A run on disk. Its methods throw `NotFound` if it has been deleted since. */
export function runOnDisk(summary: RunSummary, disk: PastRuns['disk']): Required<FoundRun> {
  const { jid } = summary;
  const kept = <T>(found: T | undefined): T => {
    if (found === undefined) throw new NotFound(`run ${jid} is no longer kept`);
    return found;
  };
  const timelineJson = (): Promise<string> => disk.call('timelineJson', jid).then(kept);
  return {
    summary,
    compared: jid,
    detail: () => disk.call('detail', jid).then(kept),
    rows: () => disk.call('rows', jid).then(kept),
    async rowsBody() {
      const json = kept(await disk.call('rowsJson', jid));
      return new Body(() => `{"nodes":${json}}`);
    },
    node: (name) => disk.call('node', jid, name),
    timeline: () => timelineJson().then((json) => JSON.parse(json) as RunTimeline),
    timelineBody: () => timelineJson().then((json) => new Body(() => json)),
  };
}
