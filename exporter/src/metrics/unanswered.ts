/** The nodes that Salt gave up waiting for, grouped by the job or step that they missed. */
import type { NodePart } from '../trees/node-part.ts';
import { allSteps, allWork, type JobTree, type Trace } from '../trees/tree.ts';
import { type Bounds, CAPS } from './bounds.ts';
import { realRuns } from './dry.ts';
import { type Page, quoted } from './exposition.ts';
import { type Fleet, nodeLabels } from './fleet.ts';
import type { Saved, Silence } from './saved.ts';
import { Tally } from './tally.ts';

const KEEP_MILLIS = 3_600_000;

const missingFrom = (job: JobTree): NodePart[] =>
  job.call.dry ? [] : job.nodes.filter((part) => part.verdict?.result === 'no_return');

function silencesIn({ root, traceId, tree }: Trace, traced: boolean, knownMillis: number): Silence[] {
  if (root.dry) return [];
  const jobs = [...allWork(tree)].filter((work) => work.kind === 'job');
  const missed = jobs.filter((job) => job.verdict?.result !== 'success' && missingFrom(job).length > 0);
  if (missed.length === 0) return [];
  const real = new Set(realRuns(tree));
  const places = new Map(
    [...allSteps(tree)].flatMap((place) => place.step.children.map((child) => [child, place] as const)),
  );
  return missed.flatMap((job) => {
    const place = places.get(job);
    if (place && !real.has(place.run)) return [];
    const labels = {
      master: root.master,
      orchestration: place?.run.name ?? '',
      step: place?.step.id ?? '',
      function: job.call.function,
      run: root.jid,
      trace_id: traced ? traceId : '',
    };
    const missing = missingFrom(job).filter((part) => !part.late);
    const since = missing.reduce((latest, part) => Math.max(latest, part.end ?? 0), job.start);
    return { labels, nodes: missing.map((part) => part.node), since, knownMillis };
  });
}

/** Keeps each silent node under the first job that it missed, so that a dead minion is one alert and not one a job. */
export class Unanswered {
  readonly #fleet: Fleet;
  readonly #bounds: Bounds;
  #silences: Silence[] = [];

  constructor(fleet: Fleet, bounds: Bounds) {
    this.#fleet = fleet;
    this.#bounds = bounds;
  }

  closed(trace: Trace, traced: boolean, nowMillis: number): void {
    const found = silencesIn(trace, traced, nowMillis);
    if (found.length === 0) return;
    this.#silences = this.#current([...this.#silences, ...found], nowMillis);
    for (; this.#silences.length > CAPS.run; this.#silences.shift()) this.#bounds.fold('run');
  }

  /** A node whose key is gone is no longer expected to answer. */
  removed(master: string, nodes: readonly string[]): void {
    for (const silence of this.#silences) {
      if (silence.labels.master === master) silence.nodes = silence.nodes.filter((node) => !nodes.includes(node));
    }
  }

  collect(page: Page, open: readonly Trace[], perNode: boolean, nowMillis: number): void {
    this.#silences = this.#current(this.#silences, nowMillis);
    const ofOpenRuns = open.flatMap((trace) => silencesIn(trace, true, nowMillis));
    const counts = new Tally('salt_unanswered_nodes');
    const write = page.writer('salt_node_unanswered');
    for (const { labels, nodes } of this.#current([...this.#silences, ...ofOpenRuns], nowMillis)) {
      counts.cell(labels).value += nodes.length;
      const { master = '', run = '', step = '' } = labels;
      const place = `run=${quoted(run)},step=${quoted(step)}`;
      for (const node of perNode ? nodes : []) write(`${nodeLabels(master, node)},${place}`, 1);
    }
    counts.collect(page);
  }

  save(): Saved['silences'] {
    return this.#silences;
  }

  restore(saved: Saved['silences']): void {
    this.#silences = saved;
  }

  /** Without what is too old, the nodes that are back, and those that an earlier silence has. */
  #current(silences: readonly Silence[], nowMillis: number): Silence[] {
    const counted = new Set<string>();
    return silences.flatMap((silence) => {
      const { master = '' } = silence.labels;
      const isSilent = (node: string): boolean => {
        const key = `${master}\0${node}`;
        const isBack = (this.#fleet.backAt(master, node) ?? 0) > silence.since;
        return !isBack && !counted.has(key) && Boolean(counted.add(key));
      };
      const nodes = nowMillis - silence.knownMillis < KEEP_MILLIS ? silence.nodes.filter(isSilent) : [];
      return nodes.length > 0 ? { ...silence, nodes } : [];
    });
  }
}
