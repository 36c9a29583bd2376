/** The counters of jobs, returns and states, by function and SLS. */
import type { Job } from '../runs/model.ts';
import type { Result } from '../salt/verdict.ts';
import type { NodePart } from '../trees/node-part.ts';
import { allWork, type Link, type Trace, type WorkTree } from '../trees/tree.ts';
import type { Bounds } from './bounds.ts';
import type { Labels } from './catalog.ts';
import type { Page } from './exposition.ts';
import { type Cell, Tally } from './tally.ts';

const LINKS: Link[] = ['exact', 'inferred', 'ambiguous'];
const STATE_OUTCOMES = ['changed', 'unchanged', 'would_change', 'failed', 'blocked', 'skipped'] as const;

/** The series of one kind of job, so that counting a return takes one look-up. */
interface Kind {
  labels: Labels;
  starts?: Cell;
  expected?: Cell;
  jobs: Partial<Record<Result, Cell>>;
  nodes: Partial<Record<Result, Cell>>;
  scheduled: Map<string, Cell>;
  states?: Record<(typeof STATE_OUTCOMES)[number], Cell>;
}

/** Counts jobs as they start and return, and by result once their trace is complete. */
export class JobTotals {
  readonly #bounds: Bounds;
  readonly #kinds = new Map<string, Kind>();
  /** Returns come in bursts for one job. */
  #latest: { call: WorkTree['call']; master: string; kind: Kind } | undefined;
  readonly #starts = new Tally('salt_job_starts_total');
  readonly #jobs = new Tally('salt_job_results_total');
  readonly #expected = new Tally('salt_expected_returns_total');
  readonly #nodes = new Tally('salt_node_results_total');
  readonly #scheduled = new Tally('salt_scheduled_returns_total');
  readonly #states = new Tally('salt_state_results_total');
  readonly #links = new Tally('saltscope_links_total');

  constructor(bounds: Bounds) {
    this.#bounds = bounds;
  }

  addMaster(master: string): void {
    for (const link of LINKS) this.#links.cell({ master, link });
  }

  started({ master, call }: Readonly<Job>, nodes: number, first: boolean): void {
    const kind = this.#kindOf(master, call);
    if (first) (kind.starts ??= this.#starts.cell(kind.labels)).value++;
    if (call.client === 'minion') (kind.expected ??= this.#expected.cell(kind.labels)).value += nodes;
  }

  answered(job: Readonly<Job>, part: Readonly<NodePart>): void {
    const kind = this.#kindOf(job.master, job.call);
    this.#countNode(kind, part);
    if (job.origin !== 'schedule' || !part.verdict) return;
    const { result } = part.verdict;
    const schedule = this.#bounds.value('schedule', job.schedule ?? '', `${kind.labels.function}\0${kind.labels.sls}`);
    const key = `${result}\0${schedule}`;
    let cell = kind.scheduled.get(key);
    if (!cell) kind.scheduled.set(key, (cell = this.#scheduled.cell({ ...kind.labels, schedule, result })));
    cell.value++;
  }

  closed({ root: { master }, tree }: Trace): void {
    for (const work of allWork(tree)) {
      if (work.link) this.#links.cell({ master, link: work.link }).value++;
      const kind = this.#kindOf(master, work.call);
      const result = work.verdict?.result;
      if (result) (kind.jobs[result] ??= this.#jobs.cell({ ...kind.labels, result })).value++;
      if (work.kind !== 'job') continue;
      // These were never told of as answers.
      for (const part of work.nodes) {
        if (work.rebuilt || part.verdict?.result === 'no_return') this.#countNode(kind, part);
      }
    }
  }

  collect(page: Page): void {
    const tallies = [this.#starts, this.#jobs, this.#expected, this.#nodes, this.#scheduled, this.#states, this.#links];
    for (const tally of tallies) tally.collect(page);
  }

  #countNode(kind: Kind, { verdict, counts }: Readonly<NodePart>): void {
    if (!verdict) return;
    const { result } = verdict;
    (kind.nodes[result] ??= this.#nodes.cell({ ...kind.labels, result })).value++;
    if (!counts) return;
    const states = (kind.states ??= Object.fromEntries(
      STATE_OUTCOMES.map((outcome) => [outcome, this.#states.cell({ ...kind.labels, outcome })]),
    ) as NonNullable<Kind['states']>);
    const { total, changed, would_change, failed, blocked, skipped } = counts;
    states.changed.value += changed;
    states.would_change.value += would_change;
    states.failed.value += failed;
    states.blocked.value += blocked;
    states.skipped.value += skipped;
    states.unchanged.value += total - changed - would_change - failed - blocked - skipped;
  }

  #kindOf(master: string, call: WorkTree['call']): Kind {
    if (this.#latest?.call === call && this.#latest.master === master) return this.#latest.kind;
    const keyOf = (name: string, sls: string): string => `${master}\0${call.client}\0${call.dry}\0${name}\0${sls}`;
    let kind = this.#kinds.get(keyOf(call.function, call.sls ?? ''));
    if (!kind) {
      const name = this.#bounds.value('function', call.function);
      const sls = this.#bounds.value('sls', call.sls ?? '', name);
      kind = this.#kinds.get(keyOf(name, sls)) ?? {
        labels: { master, client: call.client, function: name, sls, dry: String(call.dry) },
        jobs: {},
        nodes: {},
        scheduled: new Map(),
      };
      this.#kinds.set(keyOf(name, sls), kind);
    }
    this.#latest = { call, master, kind };
    return kind;
  }
}
