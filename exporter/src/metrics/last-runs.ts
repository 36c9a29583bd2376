import { LRUCache } from 'lru-cache';
import { realRuns } from '../baselines/real-runs.ts';
import { toSeconds } from '../salt/clock.ts';
import type { Trace } from '../trees/tree.ts';
import type { Scrape } from './exposition.ts';
import { type LabelLimits, CAPS } from './label-limits.ts';
import type { LastRun } from './saved.ts';

/** The last real run of each orchestration. At the cap, the orchestration that ran longest ago is evicted. */
export class LastRuns {
  readonly #limits: LabelLimits;
  readonly #byLabels = new LRUCache<string, LastRun>({ max: CAPS.orchestration + CAPS.metadata });

  constructor(limits: LabelLimits) {
    this.#limits = limits;
  }

  closed({ root, traceId, tree }: Trace): void {
    for (const { run } of realRuns(tree)) {
      const { name, metadata, verdict, start, end } = run;
      if (!verdict) continue;
      const { result } = verdict;
      const labels = { master: root.master, orchestration: name, ...this.#limits.metadata(metadata) };
      const succeeded = result === 'success' ? end : undefined;
      this.#add({ labels, run: root.jid, traceId, result, start, end, succeeded });
    }
  }

  collect(scrape: Scrape): void {
    for (const { labels, run, traceId, result, start, end, succeeded } of this.save()) {
      scrape.add('salt_run_last_info', { ...labels, run, trace_id: traceId, result }, 1);
      scrape.add('salt_run_last_timestamp_seconds', labels, toSeconds(end));
      scrape.add('salt_run_last_duration_seconds', labels, toSeconds(end - start));
      scrape.add('salt_run_last_success_timestamp_seconds', labels, succeeded && toSeconds(succeeded));
    }
  }

  save(): LastRun[] {
    return [...this.#byLabels.values()].reverse();
  }

  /** The metadata labels may have changed since. Runs that differ only in a dropped label are merged. */
  restore(saved: readonly LastRun[]): void {
    for (const last of saved) this.#add({ ...last, labels: this.#limits.relabel(last.labels) });
  }

  /** A run that timed out closes long after it ended, and so after later runs. */
  #add(run: LastRun): void {
    const key = JSON.stringify(run.labels);
    const before = this.#byLabels.get(key) ?? run;
    const succeeded = Math.max(before.succeeded ?? 0, run.succeeded ?? 0) || undefined;
    this.#byLabels.set(key, { ...(before.end > run.end ? before : run), succeeded });
  }
}
