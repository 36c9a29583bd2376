/** The nodes that Salt gave up waiting for, grouped by the job or step that they missed. */
import type { NodePart } from '../trees/node-part.ts';
import { allSteps, allWork, type JobTree, type Trace } from '../trees/tree.ts';
import { realRuns } from './dry.ts';
import { type Scrape, quoted } from './exposition.ts';
import { type Fleet, nodeLabels } from './fleet.ts';
import { type LabelLimits, CAPS } from './label-limits.ts';
import type { Saved, MissedJob } from './saved.ts';
import { SeriesMap } from './series-map.ts';

const RETENTION_MILLIS = 3_600_000;

const missingFrom = (job: JobTree): NodePart[] =>
  job.call.dry ? [] : job.nodes.filter((part) => part.verdict?.result === 'no_return');

function missedJobsIn({ root, traceId, tree }: Trace, traced: boolean, knownMillis: number): MissedJob[] {
  if (root.dry) return [];
  const jobs = [...allWork(tree)].filter((work) => work.kind === 'job');
  const missed = jobs.filter((job) => job.verdict?.result !== 'success' && missingFrom(job).length > 0);
  if (missed.length === 0) return [];
  const real = new Set(realRuns(tree));
  const parents = new Map(
    [...allSteps(tree)].flatMap((parent) => parent.step.children.map((child) => [child, parent] as const)),
  );
  return missed.flatMap((job) => {
    const parent = parents.get(job);
    if (parent && !real.has(parent.run)) return [];
    const labels = {
      master: root.master,
      orchestration: parent?.run.name ?? '',
      step: parent?.step.id ?? '',
      function: job.call.function,
      run: root.jid,
      trace_id: traced ? traceId : '',
    };
    const missing = missingFrom(job).filter((part) => !part.late);
    const since = missing.reduce((latest, part) => Math.max(latest, part.end ?? 0), job.start);
    return { labels, nodes: missing.map((part) => part.node), since, knownMillis };
  });
}

/** Keeps each missing node under the first job that it missed, so that a dead minion raises only one alert. */
export class Unanswered {
  readonly #fleet: Fleet;
  readonly #limits: LabelLimits;
  #missedJobs: MissedJob[] = [];

  constructor(fleet: Fleet, limits: LabelLimits) {
    this.#fleet = fleet;
    this.#limits = limits;
  }

  closed(trace: Trace, traced: boolean, nowMillis: number): void {
    const found = missedJobsIn(trace, traced, nowMillis);
    if (found.length === 0) return;
    this.#missedJobs = this.#current([...this.#missedJobs, ...found], nowMillis);
    for (; this.#missedJobs.length > CAPS.run; this.#missedJobs.shift()) this.#limits.fold('run');
  }

  /** A node whose key is gone is no longer expected to return. */
  removed(master: string, nodes: readonly string[]): void {
    for (const missed of this.#missedJobs) {
      if (missed.labels.master === master) missed.nodes = missed.nodes.filter((node) => !nodes.includes(node));
    }
  }

  collect(scrape: Scrape, open: readonly Trace[], perNode: boolean, nowMillis: number): void {
    this.#missedJobs = this.#current(this.#missedJobs, nowMillis);
    const ofOpenRuns = open.flatMap((trace) => missedJobsIn(trace, true, nowMillis));
    const counts = new SeriesMap('salt_unanswered_nodes');
    const write = scrape.writer('salt_node_unanswered');
    for (const { labels, nodes } of this.#current([...this.#missedJobs, ...ofOpenRuns], nowMillis)) {
      counts.series(labels).value += nodes.length;
      const { master = '', run = '', step = '' } = labels;
      const ofJob = `run=${quoted(run)},step=${quoted(step)}`;
      for (const node of perNode ? nodes : []) write(`${nodeLabels(master, node)},${ofJob}`, 1);
    }
    counts.collect(scrape);
  }

  save(): Saved['silences'] {
    return this.#missedJobs;
  }

  restore(saved: Saved['silences']): void {
    this.#missedJobs = saved;
  }

  /** Without what is too old, the nodes that are back, and those that already missed an earlier job. */
  #current(missedJobs: readonly MissedJob[], nowMillis: number): MissedJob[] {
    const counted = new Set<string>();
    return missedJobs.flatMap((missed) => {
      const { master = '' } = missed.labels;
      const isMissing = (node: string): boolean => {
        const key = `${master}\0${node}`;
        const isBack = (this.#fleet.lastActiveAt(master, node) ?? 0) > missed.since;
        return !isBack && !counted.has(key) && Boolean(counted.add(key));
      };
      const nodes = nowMillis - missed.knownMillis < RETENTION_MILLIS ? missed.nodes.filter(isMissing) : [];
      return nodes.length > 0 ? { ...missed, nodes } : [];
    });
  }
}
