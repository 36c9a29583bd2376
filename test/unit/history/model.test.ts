import fc from 'fast-check';
import { expect, it } from 'vitest';
import { groupBy } from '../../../exporter/src/contract/lists.ts';
import { STATE_SORTS } from '../../../exporter/src/contract/queries.ts';
import { ChangesAnswer, CompareAnswer, DriftAnswer, StatesAnswer } from '../../../exporter/src/contract/history.ts';
import type { StateRun } from '../../../exporter/src/trees/state-run.ts';
import { allPages, at, HOUR, jobOf, openHistory, type Result, stateRun } from '../../support/history/fixtures.ts';
import { Model } from '../../support/history/model.ts';
import { job as jobTree } from '../../support/history/trees.ts';

const NODES = ['web1', 'web2', 'db[1]'];
const STATES: Record<string, Partial<Result>> = {
  motd: { sls: 'base' },
  nginx: { sls: 'web', function: 'pkg.installed', name: 'nginx' },
  tools: { sls: 'base', function: 'pkg.latest', name: 'tools' },
  "it's 100%": { sls: 'web.conf', function: 'cmd.run' },
  last: { sls: 'web' },
};
/** Hours between jobs. Forty jobs take more than a day, after which the catalog's entries are renewed. */
const PACE = 1.7;

const pick = <T>(...values: T[]) => fc.constantFrom(...values);
const sometimes = <T>(value: fc.Arbitrary<T>, oneIn = 4) =>
  fc.tuple(fc.noBias(fc.nat(oneIn - 1)), value).map(([die, given]) => (die === 0 ? given : undefined));
const flag = (oneIn: number) => sometimes(fc.constant(true), oneIn).map(Boolean);

const result = fc.record({
  included: flag(7).map((left) => !left),
  outcome: fc.noBias(
    pick(...'unchanged unchanged changed changed changed failed failed skipped blocked would_change'.split(' ')),
  ),
  // No two are so near to "twice as long, and a second more" that rounding could decide.
  millis: pick(NaN, 0.3, 7.4, 150, 700, 2500, 3100, 90_000),
  failsWithChanges: fc.boolean(),
  packages: fc.subarray(['curl', 'libssl', 'nginx']),
});

const arrival = fc.record({ order: fc.noBias(fc.nat(1000)), again: sometimes(fc.noBias(fc.nat(1000))), copy: flag(4) });

const jobs = fc.array(
  fc.record({
    dry: flag(5),
    highstate: fc.boolean(),
    nested: flag(3),
    master: pick('main', 'east'),
    user: pick('root', 'ana', undefined),
    metadata: pick({}, { env: 'prod' }, { env: 'prod', build: 7 }),
    returns: fc.uniqueArray(
      fc.record({
        node: fc.noBias(fc.nat(NODES.length - 1)),
        partial: flag(8),
        results: fc.array(result, { minLength: 5, maxLength: 5 }),
        arrival,
      }),
      { minLength: 1, maxLength: 3, selector: ({ node }) => node },
    ),
  }),
  { minLength: 2, maxLength: 40, size: 'max' },
);

const some = (...values: string[]) => sometimes(fc.subarray(values, { maxLength: 2 }), 6);
const query = fc.record({
  from: sometimes(fc.nat(20).map((job) => at(job * PACE))),
  to: sometimes(fc.nat(20).map((job) => at((20 + job) * PACE))),
  node: some('web*', 'web?', 'db[1]', '*2', 'web_'),
  master: some('main', 'east'),
  user: some('root', 'ana'),
  orchestration: some('highstate', 'orch.outer', 'orch.inner'),
  metadata: some('env=prod', 'build=7', 'env=test'),
  sls: some('web', 'web*', 'base'),
  state: some("it's 100%", '%', 'n*', 'motd'),
  function: some('pkg.*', 'cmd.run'),
  package: some('nginx', 'lib*', 'tools'),
  kind: some('failing', 'pending', 'recurring'),
  sort: pick(...STATE_SORTS),
  limit: pick(2, 7, 10_000),
});

/** The state runs as they happened, each with the ways in which it arrives. */
function build(given) {
  return given.flatMap(({ dry, highstate, nested, master, user, metadata, returns }, index) => {
    const jid = `j${index}`;
    const place = nested
      ? { run: `o${index >> 1}`, orchestrations: ['orch.outer', 'orch.inner'], steps: ['deploy'] }
      : {};
    const job = jobOf(jid, { ...place, user, metadata });
    return returns.map(({ node: which, partial, results, arrival }, position) => {
      const states = Object.entries(STATES).flatMap(([id, state], at) => {
        const { included, millis, failsWithChanges } = results[at];
        const outcome = dry && results[at].outcome === 'changed' ? 'would_change' : results[at].outcome;
        const changes =
          outcome === 'changed' || outcome === 'would_change' || (outcome === 'failed' && failsWithChanges);
        const names = changes && state.function?.startsWith('pkg.') ? results[at].packages : [];
        const packages = names.map((name) => ({ name, old: '', new: `1.${index}` }));
        return included ? [[id, { ...state, outcome, millis, changed: changes ? ['out'] : [], packages }]] : [];
      });
      const node = NODES[which]!;
      const time = (at(index * PACE) + position) * 1000;
      const more = {
        sls: highstate ? 'highstate' : 'app',
        job,
        node,
        master,
        time,
        dry,
        highstate,
        partial,
        fingerprint: index * 10 + position,
      };
      const run = stateRun(0, Object.fromEntries(states), more);
      // Its link is a guess until its run closes. A copy's time is an estimate, which may be past the node's next run.
      const guess = { ...run, job: nested ? jobOf(jid, position === 1 ? { run: 'wrong' } : {}) : job };
      const repeat = arrival.copy ? { ...run, copy: true, time: time + 2 * 3600e6 + 7000 } : guess;
      const arrivals = [{ order: arrival.order, run: guess }];
      if (arrival.again !== undefined) arrivals.push({ order: arrival.again, run: repeat });
      return { run: run as StateRun, arrivals };
    });
  });
}

const sorted = (rows) =>
  rows.toSorted((a, b) => `${a.node} ${a.master} ${a.state}`.localeCompare(`${b.node} ${b.master} ${b.state}`));

const resultsIn = (rows) => rows.reduce((sum, { results }) => sum + results, 0);

function expectStates(rows, expected, sort: string) {
  const values = rows.map((row) => row[sort] ?? -1);
  expect(values).toEqual(values.toSorted((a, b) => b - a));
  expect(sorted(rows)).toMatchObject(sorted(expected).map(({ millis: _millis, ...counts }) => counts));
  for (const { state, millis } of expected) {
    const row = rows.find((each) => each.state === state);
    const near = (seconds: number | null, exact: number, terms = 1) => {
      if (Number.isNaN(exact)) expect(seconds).toBeNull();
      else expect(Math.abs(seconds! * 1000 - exact)).toBeLessThanOrEqual(exact * 0.05 + terms);
    };
    const middle = (millis.length - 1) / 2;
    const total = millis.reduce((sum, each) => sum + each, 0);
    near(row.totalSeconds, total, millis.length);
    near(row.medianSeconds, (millis[Math.floor(middle)] + millis[Math.ceil(middle)]) / 2);
    near(row.maxSeconds, millis.at(-1) ?? NaN);
  }
}

it('answers as a model does that keeps every result, whatever the repeats, order, batches and retention', () => {
  const seen = new Set<string>();
  const property = fc.property(
    jobs,
    fc.array(query, { minLength: 4, maxLength: 4 }),
    fc.record({
      inOrder: flag(4),
      batch: pick(1, 1, 5, 1000),
      steps: pick(3, 1000),
      removed: sometimes(fc.nat(30), 3),
      a: fc.nat(),
      b: fc.nat(),
    }),
    (given, queries, { inOrder, batch, steps, removed, ...pair }) => {
      const built = build(given);
      const arrivals = built.flatMap((each) => each.arrivals);
      if (!inOrder) arrivals.sort((a, b) => a.order - b.order);
      const { writer, reader, sql, database } = openHistory();
      const before = removed === undefined ? 0 : at(removed * PACE);
      let added = 0;
      for (let start = 0; start < arrivals.length; start += batch) {
        const runs = arrivals.slice(start, start + batch).map(({ run }) => run);
        // A batch that is rolled back leaves no trace.
        if (start % 7 === 3) {
          sql.exec('BEGIN');
          writer.add([arrivals.at(-1)!.run, ...runs], 0);
          sql.exec('ROLLBACK');
        }
        added += writer.add(runs, before - 1);
        // Days are added up in steps, between which their records change.
        for (let step = 0; step < steps && writer.addUpDays(Infinity); step++);
      }
      expect(added).toBe(built.length);
      writer.link(built.map(({ run }) => run.job));
      while (writer.removeOldest(before, 4) > 0);
      while (steps === 3 && writer.addUpDays(Infinity));
      // What retention has removed does not come back with a backfill.
      expect(writer.add(built.map(({ run }) => run).slice(0, 10), at(100))).toBe(0);

      const model = new Model(
        built.map(({ run }) => run),
        before,
      );
      const [a, b] = [pair.a, pair.b].map((index) => {
        const jid = `j${index % given.length}`;
        const runs = model.all.filter(({ job }) => job.jid === jid);
        return jobTree(jid, Object.fromEntries(runs.map(({ node }) => [node, 'done'])));
      });
      for (const asked of [{ sort: 'totalSeconds', limit: 10_000 }, ...queries]) {
        const changes = allPages((cursor) => ChangesAnswer.parse(reader.changes({ ...asked, cursor })), 'changes');
        expect(changes).toEqual(model.changes(asked));
        const drift = allPages((cursor) => DriftAnswer.parse(reader.drift({ ...asked, cursor })), 'drift');
        expect(sorted(drift)).toEqual(sorted(model.drift(asked)));
        const states = allPages((cursor) => StatesAnswer.parse(reader.states({ ...asked, cursor })), 'states');
        expectStates(states, model.states(asked), asked.sort);
        const statesOf = (more) => allPages((cursor) => reader.states({ ...asked, ...more, cursor }), 'states');
        const [byNode, byDay] = [statesOf({ by: 'node' }), statesOf({ by: 'day' })];
        for (const rows of [byNode, byDay]) expect(resultsIn(rows)).toBe(resultsIn(states));
        for (const [node, rows] of groupBy(byNode, (row) => row.node))
          expect(rows).toMatchObject(statesOf({ node: [node] }));
        for (const [day, rows] of groupBy(byDay, (row) => row.day)) {
          const window = {
            from: Math.max(day, asked.from ?? 0),
            to: Math.min(day + 24 * HOUR - 1, asked.to ?? Infinity),
          };
          expect(rows).toMatchObject(statesOf(window));
        }
        const differences = allPages(
          (cursor) => CompareAnswer.parse(reader.compare(a!, b!, { ...asked, cursor })),
          'differences',
        );
        const lines = differences.flatMap((row) => row.nodes.map((node) => `${row.difference} ${row.state} ${node}`));
        expect(lines.sort()).toEqual(model.compare(a!.jid, b!.jid, asked));

        for (const { kind } of drift) seen.add(kind);
        for (const { difference } of differences) seen.add(difference);
        if (states.some(({ flakyNodes }) => flakyNodes > 0)) seen.add('flaky');
      }
      database.close();
    },
  );
  fc.assert(property, { seed: 17, numRuns: Number(process.env.PROPERTY_RUNS ?? 40), endOnFailure: true });
  expect([...seen].sort().join(' ')).toBe('added failing fixed flaky newly_failing pending recurring removed slower');
}, 600_000);
