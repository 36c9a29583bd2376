import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scrape } from '../../../exporter/src/metrics/exposition.ts';
import { CAPS, LabelLimits } from '../../../exporter/src/metrics/label-limits.ts';
import { DEFAULT_METRICS_SETTINGS } from '../../support/metered.ts';
import { SlsTotals } from '../../../exporter/src/metrics/sls-totals.ts';

const DAY = 86_400_000;

const listOf = (names) => ({ states: names.map((sls) => ({ sls })) });
const stateRun = (list, outcomes = [], millis = [], more = {}) => ({
  master: 'salt',
  node: 'web1',
  job: { jid: '1' },
  time: 0,
  results: {
    list,
    durations: Float64Array.from(list.states, (_, index) => millis[index] * 1000),
    details: outcomes.flatMap((outcome, index) => (outcome === 'unchanged' ? [] : { index, verdict: { outcome } })),
  },
  ...more,
});

function setUp() {
  const clock = { now: 0 };
  const totals = new SlsTotals(new LabelLimits(DEFAULT_METRICS_SETTINGS, () => clock.now));
  /** The series that are not 0, by their name and label values. */
  const read = async () => {
    const page = new Scrape();
    totals.collect(page);
    const lines = (await page.render(undefined)).body
      .toString()
      .matchAll(/^salt_sls_(\w+)_total\{master="salt",(.*)\} (.*)$/gm);
    const series = [...lines].map(([, name, labels, value]) => [
      `${name} ${labels.replace(/\w+=|"/g, '')}`,
      Number(value),
    ]);
    return Object.fromEntries(series.filter(([, value]) => value !== 0));
  };
  return { clock, totals, read };
}

test('the counters are those of a model that looks at every state of every real run', async () => {
  const outcome = fc.constantFrom('changed', 'unchanged', 'failed', 'blocked', 'skipped');
  const lists = [listOf(['a', 'b', 'a', 'c', 'b']), listOf(['c', 'c', 'd'])];
  const fiveOf = (each) => fc.array(each, { minLength: 5, maxLength: 5 });
  const returns = fc.array(
    fc.tuple(fc.constantFrom(...lists), fiveOf(outcome), fiveOf(fc.option(fc.nat(9))), fc.boolean()),
  );
  const check = async (given) => {
    const { totals, read } = setUp();
    const model = {};
    const add = (key, value) => value && (model[key] = (model[key] ?? 0) + value);
    for (const [list, all, seconds, dry] of given) {
      const outcomes = all.slice(0, list.states.length);
      totals.add(
        stateRun(
          list,
          outcomes,
          seconds.map((each) => each && each * 1000),
          { dry },
        ),
      );
      if (dry) continue;
      list.states.forEach(({ sls }, index) => add(`states ${sls},${outcomes[index]}`, 1));
      list.states.forEach(({ sls }, index) => add(`duration_seconds ${sls}`, seconds[index]));
      for (const sls of new Set(list.states.map((state) => state.sls))) {
        const own = outcomes.filter((_, index) => list.states[index].sls === sls);
        add(`results ${sls},${own.includes('failed') ? 'failure' : own.includes('blocked') ? 'skip' : 'success'}`, 1);
      }
    }
    expect(await read()).toEqual(model);
  };
  await fc.assert(fc.asyncProperty(returns, check), { seed: 9736, numRuns: 50 });
});

test('files past the cap become __other__, until others have been unused for a day', async () => {
  const { clock, totals, read } = setUp();
  const [busy, extra] = [listOf(['busy']), listOf(['extra'])];
  for (const list of [busy, listOf(Array.from({ length: CAPS.sls - 1 }, (_, index) => `old${index}`)), extra]) {
    totals.add(stateRun(list));
  }
  expect(await read()).toMatchObject({ 'states __other__,unchanged': 1, 'states old0,unchanged': 1 });
  clock.now += DAY;
  for (const list of [busy, extra]) totals.add(stateRun(list));
  const after = await read();
  expect(after).toMatchObject({ 'states busy,unchanged': 2, 'states extra,unchanged': 1 });
  expect(after['states old0,unchanged']).toBeUndefined();
});

test('a return that is a repeat is not counted again', async () => {
  const { totals, read } = setUp();
  for (const repeat of [false, true, false]) totals.add(stateRun(listOf(['a']), [], [], { repeat }));
  expect((await read())['results a,success']).toBe(2);
});
