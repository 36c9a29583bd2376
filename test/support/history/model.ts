/** What history should answer, worked out the slow way from every result of every state run, once each and in order. */
import type { StateRun } from '../../../exporter/src/trees/state-run.ts';

const matches = (globs: string[] | undefined, text: string | undefined) =>
  !globs?.length ||
  globs.some((glob) => {
    const parts = [...glob].map(
      (each) => ({ '*': '.*', '?': '.' })[each] ?? `\\u{${each.codePointAt(0)!.toString(16)}}`,
    );
    return new RegExp(`^${parts.join('')}$`, 'su').test(text ?? '');
  });

const among = (values: string[] | undefined, ...given: unknown[]) =>
  !values?.length || values.some((value) => given.includes(value));

export function resultsOf(run: StateRun) {
  return run.results.list.states.map((state, index) => {
    const notable = run.results.notable.find((each) => each.index === index);
    const outcome = notable?.verdict.outcome ?? 'unchanged';
    return {
      run,
      state,
      outcome,
      millis: run.results.durations[index]!,
      changed: notable?.changed ?? [],
      packages: notable?.packages ?? [],
      reason: notable?.verdict.reason ?? null,
      ran: outcome !== 'skipped' && outcome !== 'blocked',
      real: !run.dry && ['changed', 'unchanged', 'failed'].includes(outcome),
      isChange: outcome === 'changed' || (outcome === 'failed' && notable!.changed.length > 0),
    };
  });
}
type Result = ReturnType<typeof resultsOf>[number];

function groupBy<T>(items: T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}

const nodeOf = ({ master, node }: StateRun) => `${master} ${node}`;
const millisOf = (run: StateRun) => Math.floor(run.time / 1000);
const theFour = ({ sls, id, function: fun, name }: Result['state']) => ({ sls, state: id, function: fun, name });
const aboutRun = ({ node, master, job }: StateRun) => ({
  node,
  master,
  run: job.run,
  jid: job.jid,
  user: job.user ?? null,
  traceId: job.traceId,
});
const lastFailed = (run: StateRun) => resultsOf(run).at(-1)?.outcome === 'failed';
const keysOf = (run: StateRun) => run.results.list.states.map(({ key }) => key);
/** Whether `other` has a state that came after this one. */
const gotPast = (other: StateRun, { run, state }: Result) =>
  keysOf(run)
    .slice(keysOf(run).indexOf(state.key) + 1)
    .some((key) => keysOf(other).includes(key));

export class Model {
  /** Also those that retention has removed, which a series that goes on still counts. */
  readonly all: StateRun[];
  readonly kept: StateRun[];

  constructor(runs: StateRun[], removedBefore = 0) {
    this.all = runs.toSorted((a, b) => a.time - b.time);
    this.kept = this.all.filter((run) => millisOf(run) >= removedBefore);
  }

  matchesRun({ node, master, job }: StateRun, query) {
    const metadata = Object.entries(job.metadata ?? {}).map(([key, value]) => `${key}=${value}`);
    return (
      matches(query.node, node) &&
      among(query.master, master) &&
      among(query.user, job.user) &&
      among(query.orchestration, ...job.orchestrations) &&
      (query.metadata ?? []).every((pair: string) => metadata.includes(pair))
    );
  }

  matchesState(state: Result['state'], query) {
    const hasChanged = ({ state: { key }, packages }: Result) =>
      key === state.key && packages.some(({ name }) => matches(query.package, name));
    return (
      matches(query.sls, state.sls) &&
      matches(query.state, state.id) &&
      matches(query.function, state.function) &&
      (!query.package?.length ||
        (state.function.startsWith('pkg.') && matches(query.package, state.name)) ||
        this.kept.flatMap(resultsOf).some(hasChanged))
    );
  }

  realResults(query) {
    const { from = 0, to = Infinity } = query;
    return this.kept
      .filter((run) => this.matchesRun(run, query) && millisOf(run) >= from && millisOf(run) <= to)
      .flatMap(resultsOf)
      .filter(({ real, state }) => real && this.matchesState(state, query));
  }

  changes(query) {
    return this.realResults(query)
      .filter(({ isChange }) => isChange)
      .filter(({ packages }) => !query.package?.length || packages.some(({ name }) => matches(query.package, name)))
      .reverse()
      .map(({ run, state, outcome, changed, packages, reason }) => ({
        time: millisOf(run),
        ...aboutRun(run),
        result: outcome === 'failed' ? 'failure' : 'success',
        ...theFour(state),
        changed,
        packages,
        values: {},
        reason,
      }));
  }

  drift(query) {
    const { from = 0, to = Infinity } = query;
    const groups = groupBy(this.all.flatMap(resultsOf), ({ run, state }) => `${nodeOf(run)} ${state.key}`);
    return groups.flatMap((results) => {
      const { run, state } = results[0]!;
      const without = this.all.filter(
        (each) =>
          nodeOf(each) === nodeOf(run) &&
          each.highstate &&
          !each.dry &&
          !each.results.partial &&
          !keysOf(each).includes(state.key),
      );
      const endedAt = without.findLast((each) => !lastFailed(each))?.time ?? 0;
      const since = results.filter((result) => result.ran && result.run.time > endedAt);
      const tail = (list: Result[], holds: (result: Result) => boolean, least = 1) => {
        const series = list.slice(list.findLastIndex((result) => !holds(result)) + 1);
        const last = series.at(-1)!;
        if (series.length < least || !this.kept.includes(last.run)) return undefined;
        return without.some((each) => each.time > last.run.time && gotPast(each, last)) ? undefined : series;
      };
      const real = since.filter((result) => result.real);
      const [kind, series] =
        Object.entries({
          failing: tail(real, ({ outcome }) => outcome === 'failed'),
          recurring: tail(real, ({ isChange }) => isChange, 3),
          pending: tail(since, ({ outcome }) => outcome === 'would_change'),
        }).find(([, each]) => each) ?? [];
      if (!series) return [];
      const last = series.at(-1)!;
      const times = { since: millisOf(series[0]!.run), time: millisOf(last.run) };
      const isWanted = this.matchesRun(last.run, query) && this.matchesState(state, query) && among(query.kind, kind);
      if (!isWanted || times.since > to || times.time < from) return [];
      return [{ ...aboutRun(last.run), ...theFour(state), kind, ...times, reason: last.reason }];
    });
  }

  states(query) {
    return groupBy(this.realResults(query), ({ state }) => state.key).map((results) => {
      const byNode = groupBy(results, ({ run }) => nodeOf(run));
      const recoveries = (list: Result[]) =>
        list.filter(({ outcome }, at) => outcome !== 'failed' && list[at - 1]?.outcome === 'failed').length;
      return {
        ...theFour(results[0]!.state),
        nodes: byNode.length,
        results: results.length,
        changes: results.filter(({ isChange }) => isChange).length,
        failures: results.filter(({ outcome }) => outcome === 'failed').length,
        flakyNodes: byNode.filter((list) => recoveries(list) >= 2).length,
        millis: results
          .map(({ millis }) => millis)
          .filter((millis) => !Number.isNaN(millis))
          .sort((a, b) => a - b),
      };
    });
  }

  /** One line for each difference on each node. */
  compare(jidA: string, jidB: string, query): string[] {
    const runsOf = (jid: string) => this.kept.filter(({ job, node }) => job.jid === jid && matches(query.node, node));
    const lines = runsOf(jidB).flatMap((b) => {
      const a = runsOf(jidA).find(({ node }) => node === b.node);
      if (!a) return [];
      const lacks = (run: StateRun, result: Result) =>
        !keysOf(run).includes(result.state.key) && !run.results.partial && (!lastFailed(run) || gotPast(run, result));
      const differenceOf = (after: Result) => {
        const before = resultsOf(a).find(({ state }) => state.key === after.state.key);
        if (lacks(a, after)) return 'added';
        if (after.outcome === 'failed' && before?.outcome !== 'failed') return 'newly_failing';
        if (!before?.ran || !after.ran) return undefined;
        if (before.outcome === 'failed' && after.outcome !== 'failed') return b.dry && !a.dry ? undefined : 'fixed';
        const isSlower = after.millis >= 2 * before.millis && after.millis >= before.millis + 1000;
        return isSlower && a.dry === b.dry ? 'slower' : undefined;
      };
      return [
        ...resultsOf(b).map((result) => ({ result, difference: differenceOf(result) })),
        ...resultsOf(a).map((result) => ({ result, difference: lacks(b, result) ? 'removed' : undefined })),
      ]
        .filter(({ result, difference }) => difference && this.matchesState(result.state, query))
        .map(({ result, difference }) => `${difference} ${result.state.id} ${b.node}`);
    });
    return lines.sort();
  }
}
