import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Scrape } from '../../../exporter/src/metrics/exposition.ts';
import { JobTotals } from '../../../exporter/src/metrics/job-totals.ts';
import { LabelLimits, CAPS } from '../../../exporter/src/metrics/label-limits.ts';
import { RunTotals } from '../../../exporter/src/metrics/run-totals.ts';
import { DEFAULT_METRICS_SETTINGS } from '../../support/metered.ts';
import { Player } from '../../support/player.ts';
import { Scene, SCENE_START } from '../../support/scene.ts';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

const scene = new Scene();
scene.run(SCENE_START, { sls: 'deploy', steps: [{ id: 'web', sls: 'app', nodes: ['web1'] }] });
const [TRACE] = new Player().play(scene.take()).waitOut().closed;

function traceOf({ name = 'deploy', step = 'web', release = '' }) {
  const steps = [{ ...TRACE.tree.steps[0], id: step }];
  return { ...TRACE, tree: { ...TRACE.tree, name, steps, metadata: { release } } };
}

function setUp(maxStepNames = DEFAULT_METRICS_SETTINGS.maxStepNames) {
  const clock = { now: 0 };
  const settings = { ...DEFAULT_METRICS_SETTINGS, maxStepNames, metadataLabels: ['release'] };
  const limits = new LabelLimits(settings, () => clock.now);
  const [runs, jobs] = [new RunTotals(limits), new JobTotals(limits)];
  return {
    clock,
    runs,
    run: (given) => runs.closed(traceOf(given)),
    job({ fun = 'state.sls', sls = '', schedule = '' }) {
      const call = { client: 'minion', function: fun, sls, dry: false };
      jobs.answered(
        { master: 'salt', call, seen: { origin: 'schedule', schedule } },
        { verdict: { result: 'success' } },
      );
    },
    async scrape() {
      const page = new Scrape();
      runs.collect(page);
      limits.series.collect(page);
      return (await page.render(undefined)).body.toString().split('\n');
    },
  };
}

/** The sum of a counter's series that have this text in their labels. */
const total = (lines, metric, label) =>
  lines
    .filter((line) => line.startsWith(`${metric}{`) && line.includes(label))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);

describe.each([
  ['orchestration', CAPS.orchestration, 'salt_runs_total', ({ run }, name) => run({ name })],
  ['metadata_release', CAPS.metadata, 'salt_runs_total', ({ run }, release) => run({ release })],
  ['step', DEFAULT_METRICS_SETTINGS.maxStepNames, 'salt_steps_total', ({ run }, step) => run({ step })],
  ['function', CAPS.function, 'salt_node_results_total', ({ job }, fun) => job({ fun })],
  ['sls', CAPS.sls, 'salt_node_results_total', ({ job }, sls) => job({ sls })],
  ['schedule', CAPS.schedule, 'salt_scheduled_returns_total', ({ job }, schedule) => job({ schedule })],
])('the label %s', (label, cap, metric, use) => {
  const fill = (metrics, prefix, count = cap) => {
    for (let index = 0; index < count; index++) use(metrics, `${prefix}${index}`);
  };

  test('becomes __other__ while every value at the cap was used in the last day', async () => {
    const metrics = setUp();
    fill(metrics, 'old');
    metrics.clock.now += DAY - 1;
    use(metrics, 'new');
    const lines = await metrics.scrape();
    expect(['old', 'new', '__other__'].map((value) => total(lines, metric, `${label}="${value}`))).toEqual([cap, 0, 1]);
  });

  test('evicts idle values with all their series, and keeps counting the one in use', async () => {
    const metrics = setUp();
    use(metrics, 'busy');
    fill(metrics, 'old', cap - 1);
    const before = await metrics.scrape();
    metrics.clock.now += DAY;
    use(metrics, 'busy');
    fill(metrics, 'new', cap - 1);
    const after = await metrics.scrape();
    expect(after.filter((line) => /"old|__other__/.test(line))).toEqual([]);
    expect(after.length).toBe(before.length);
    expect(['busy', 'new'].map((value) => total(after, metric, `${label}="${value}`))).toEqual([2, cap - 1]);
  });

  test('counts an evicted value again from 0 when it comes back', async () => {
    const metrics = setUp();
    for (const prefix of ['old', 'new']) {
      fill(metrics, prefix);
      metrics.clock.now += DAY;
    }
    use(metrics, 'old0');
    expect(total(await metrics.scrape(), metric, `${label}="old0"`)).toBe(1);
  });

  test('keeps a rarely used value while there is room', async () => {
    const metrics = setUp();
    use(metrics, 'yearly');
    metrics.clock.now += 365 * DAY;
    for (const value of ['new', 'yearly']) use(metrics, value);
    expect(total(await metrics.scrape(), metric, `${label}="yearly"`)).toBe(2);
  });
});

test('a run that has been going for days keeps its counters', async () => {
  const { clock, runs, run, scrape } = setUp();
  run({ name: 'migration' });
  for (let index = 1; index < CAPS.orchestration; index++) run({ name: `old${index}` });
  for (; clock.now <= 2 * DAY; clock.now += HOUR) runs.begin([traceOf({ name: 'migration' })], { of: () => undefined });
  for (let index = 0; index < CAPS.orchestration; index++) run({ name: `new${index}` });
  const lines = await scrape();
  expect(['migration', 'new0'].map((name) => total(lines, 'salt_runs_total', `"${name}"`))).toEqual([1, 1]);
});

test('in any order of runs, step series stay under their caps and none that was used in the last day resets', async () => {
  const runs = fc.array(fc.record({ name: fc.nat(14), step: fc.nat(5), release: fc.nat(1), hours: fc.nat(1) }), {
    minLength: 150,
    maxLength: 200,
  });
  const check = async (given) => {
    const { clock, run, scrape } = setUp(3);
    const usedAt = new Map();
    let before = new Map();
    for (const [index, { name, step, release, hours }] of given.entries()) {
      clock.now += hours * HOUR;
      run({ name: `o${name}`, step: `s${step}`, release: `r${release}` });
      usedAt.set(`orchestration="o${name}",metadata_release="r${release}",step="s${step}"`, clock.now);
      if (index % 25 > 1) continue;
      const series = (await scrape()).map((line) =>
        /^salt_steps_total.*(orchestration.*step="s\d"),result="success"} (\d+)/.exec(line),
      );
      const after = new Map(series.filter(Boolean).map(([, labels, count]) => [labels, Number(count)]));
      expect(after.size).toBeLessThanOrEqual(30);
      expect(after.size).toBeGreaterThan(0);
      for (const [labels, count] of index % 25 === 1 ? before : []) {
        if (clock.now - usedAt.get(labels) < DAY) expect(after.get(labels)).toBeGreaterThanOrEqual(count);
      }
      before = after;
    }
  };
  await fc.assert(fc.asyncProperty(runs, check), { seed: 9736, numRuns: 5 });
});
