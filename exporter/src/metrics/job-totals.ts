/** The counters of jobs, returns and states, by function and SLS. */
import type { LateReturn } from '../runs/listener.ts';
import type { Job } from '../runs/state/records.ts';
import type { Result, StateCounts } from '../salt/verdict.ts';
import type { NodePart } from '../trees/node-part.ts';
import { allWork, type Link, type Trace, type WorkTree } from '../trees/tree.ts';
import { type LabelLimits, OTHER } from './label-limits.ts';
import { deleteMatching } from './label-pool.ts';
import { type Sample, SeriesMap } from './series-map.ts';

const LINKS: Link[] = ['exact', 'inferred', 'ambiguous'];
const REUSE_MILLIS = 60_000;
const STATE_OUTCOMES = ['changed', 'unchanged', 'would_change', 'failed', 'blocked', 'skipped'] as const;

/** The series of one kind of job, so that counting a return needs no look-up for each metric. */
interface JobSeries {
  labels: Record<'master' | 'client' | 'function' | 'sls' | 'dry', string>;
  /** When its labels were last marked as in use, which need not be done for each job. */
  usedMillis: number;
  /** By result and schedule, since then. */
  scheduled: Map<string, Sample>;
  starts?: Sample;
  expected?: Sample;
  jobs: Partial<Record<Result, Sample>>;
  nodes: Partial<Record<Result, Sample>>;
  states?: Record<(typeof STATE_OUTCOMES)[number], Sample>;
}

/** Counts jobs as they start and return, and by result once their trace is complete. */
export class JobTotals {
  readonly #limits: LabelLimits;
  readonly #series: SeriesMap;
  readonly #byLabels = new Map<string, JobSeries>();
  readonly #byCall = new WeakMap<Job['call'], { series: JobSeries; usedMillis: number }>();

  constructor(limits: LabelLimits) {
    this.#limits = limits;
    this.#series = limits.series;
    limits.onEvicted.push((labels) => deleteMatching(this.#byLabels, labels));
  }

  addMaster(master: string): void {
    this.#series.each('saltscope_links_total', 'link', LINKS, { master });
  }

  started({ master, call }: Job, nodes: number, first: boolean): void {
    const series = this.#seriesOf(master, call);
    if (first) (series.starts ??= this.#series.of('salt_job_starts_total', series.labels)).value++;
    if (call.client === 'minion')
      (series.expected ??= this.#series.of('salt_expected_returns_total', series.labels)).value += nodes;
  }

  answered(job: Job, part: Readonly<NodePart>): void {
    const series = this.#seriesOfReturn(job);
    this.#countNode(series, part);
    if (job.seen.origin !== 'schedule' || !part.verdict) return;
    const { result } = part.verdict;
    const key = `${result}\0${job.seen.schedule ?? ''}`;
    let sample = series.scheduled.get(key);
    if (!sample) {
      const { function: name, sls } = series.labels;
      const schedule = this.#limits.value('schedule', job.seen.schedule ?? '', { function: name, sls });
      sample = this.#series.of('salt_scheduled_returns_total', { ...series.labels, schedule, result });
      if (schedule !== OTHER) series.scheduled.set(key, sample);
    }
    sample.value++;
  }

  /** `salt_node_results_total` has it as `no_return`, and so still adds up to the returns that were expected. */
  returnedLate({ root, call, result: { verdict, counts } }: LateReturn): void {
    const series = this.#seriesOf(root.master, call);
    this.#series.of('salt_late_returns_total', { ...series.labels, result: verdict.result }).value++;
    if (counts) this.#countStates(series, counts);
  }

  closed({ root: { master }, tree }: Trace): void {
    for (const work of allWork(tree)) {
      if (work.link) this.#series.of('saltscope_links_total', { master, link: work.link }).value++;
      const series = this.#seriesOf(master, work.call);
      const result = work.verdict?.result;
      if (result)
        (series.jobs[result] ??= this.#series.of('salt_job_results_total', { ...series.labels, result })).value++;
      if (work.kind !== 'job') continue;
      // No return event was seen for these, so they have not been counted yet.
      for (const part of work.nodes) {
        if (work.rebuilt || part.verdict?.result === 'no_return') this.#countNode(series, part);
      }
    }
  }

  #countNode(series: JobSeries, { verdict, counts }: Readonly<NodePart>): void {
    if (!verdict) return;
    const { result } = verdict;
    (series.nodes[result] ??= this.#series.of('salt_node_results_total', { ...series.labels, result })).value++;
    if (counts) this.#countStates(series, counts);
  }

  #countStates(series: JobSeries, counts: StateCounts): void {
    const states = (series.states ??= this.#series.each(
      'salt_state_results_total',
      'outcome',
      STATE_OUTCOMES,
      series.labels,
    ));
    const { total, changed, would_change, failed, blocked, skipped } = counts;
    states.changed.value += changed;
    states.would_change.value += would_change;
    states.failed.value += failed;
    states.blocked.value += blocked;
    states.skipped.value += skipped;
    states.unchanged.value += total - changed - would_change - failed - blocked - skipped;
  }

  /** Returns come in bursts from one job, whose labels need not be marked as in use for each. */
  #seriesOfReturn({ master, call, arrivedMillis, seen }: Job): JobSeries {
    if (seen.origin) return this.#seriesOf(master, call);
    let known = this.#byCall.get(call);
    if (!known || known.series.labels.master !== master || arrivedMillis - known.usedMillis > REUSE_MILLIS) {
      this.#byCall.set(call, (known = { series: this.#seriesOf(master, call), usedMillis: arrivedMillis }));
    }
    return known.series;
  }

  #seriesOf(master: string, call: Pick<WorkTree['call'], 'client' | 'function' | 'sls' | 'dry'>): JobSeries {
    const keyOf = (name: string, sls = ''): string => `${master}\0${call.client}\0${call.dry}\0${name}\0${sls}`;
    const now = this.#limits.now();
    const known = this.#byLabels.get(keyOf(call.function, call.sls));
    if (known && now - known.usedMillis <= REUSE_MILLIS) return known;
    // Asking for the values is what marks them as in use.
    const name = this.#limits.value('function', call.function);
    const sls = this.#limits.value('sls', call.sls ?? '', { function: name });
    const labels = { master, client: call.client, function: name, sls, dry: String(call.dry) };
    const series = this.#byLabels.get(keyOf(name, sls)) ?? { labels, jobs: {}, nodes: {} };
    const used = Object.assign(series, { usedMillis: now, scheduled: new Map<string, Sample>() });
    this.#byLabels.set(keyOf(name, sls), used);
    return used;
  }
}
