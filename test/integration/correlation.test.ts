import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expectWellFormed, Forest } from '../support/expect-traces.ts';
import { Player } from '../support/player.ts';
import { fleet, MILLI, Scene, SCENE_START, seeded } from '../support/scene.ts';

// Few names and nodes, so that runs and strangers often make the very same call at the same moment.
const NODES = fleet(3);
const job = fc.record({
  sls: fc.constantFrom('web', 'db', undefined),
  nodes: fc.subarray(NODES, { minLength: 1 }),
  failsOn: fc.subarray(NODES, { maxLength: 1 }),
  progress: fc.boolean(),
  delay: fc.constantFrom(0, 0, 3000 * MILLI),
});
const jobStep = fc.tuple(job, fc.constantFrom(0, 0, 0, 2)).map(([plan, batch]) => ({ ...plan, batch }));
const runOf = (step) =>
  fc.record({
    sls: fc.constantFrom('orch.a', 'orch.b'),
    viaApi: fc.boolean(),
    steps: fc
      .array(step, { minLength: 1, maxLength: 4 })
      .map((all) => all.map((each, at) => ({ ...each, id: `s${at}` }))),
  });
const run = runOf(
  fc.oneof({ arbitrary: jobStep, weight: 4 }, { arbitrary: fc.record({ run: runOf(jobStep) }), weight: 1 }),
);
const timed = (plan, maxLength) => fc.array(fc.tuple(fc.nat(6000), plan), { minLength: 1, maxLength });
const world = fc.record({ seed: fc.nat(), runs: timed(run, 4), strangers: timed(job, 4) });
const OPTIONS = { seed: 20_260_115, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };

function play({ seed, runs, strangers }, lossRate: number) {
  const scene = new Scene(seed);
  for (const [at, plan] of runs) scene.run(SCENE_START + at * MILLI, plan);
  for (const [at, plan] of strangers) scene.job(SCENE_START + at * MILLI, plan);
  const random = seeded(seed);
  const events = scene
    .take()
    .flatMap((event) => (random() < lossRate ? [] : random() < 0.1 ? [event, event] : [event]));
  const player = new Player().play(events).waitOut();
  return { truth: scene.truth, work: player.tracker.work, forest: new Forest(player.spans) };
}

function expectNothingLeft(work) {
  const sizes = ['jobs', 'unsent', 'scopes', 'scopeless', 'callers'].map((name) => work[name].size);
  expect(sizes).toEqual([0, 0, 0, 0, 0]);
}

const linked = (forest, ...links) =>
  forest
    .ofKind('job', 'orchestration')
    .filter(({ attributes }) => links.includes(attributes['salt.link']) && !attributes['salt.probe'])
    // It stands for slices that are known only from the step's own copy of their returns.
    .filter(({ attributes }) => !attributes['salt.jid'].startsWith('unknown-'));

test('interleaved runs with repeated events: no unmarked guess is wrong', () => {
  fc.assert(
    fc.property(world, (drawn) => {
      // A stranger that names a batch's next nodes in a list cannot be told from its slice, so these use a glob.
      const strangers = drawn.strangers.map(([at, plan]) => [at, { ...plan, target: 'node*' }]);
      const { truth, work, forest } = play({ ...drawn, strangers }, 0);
      expectWellFormed(forest.spans);
      expectNothingLeft(work);
      for (const span of linked(forest, 'exact', 'inferred')) {
        expect(forest.place(span), span.name).toEqual(truth.get(span.attributes['salt.jid']));
      }
    }),
    OPTIONS,
  );
});

test('with events lost too: no wrong parent is marked exact, and nothing is left behind', () => {
  fc.assert(
    fc.property(world, fc.constantFrom(0, 0.02, 0.1, 0.3), (drawn, lossRate) => {
      const { truth, work, forest } = play(drawn, lossRate);
      // A run whose start was lost unnoticed can have a job sent as another run's, under a step that never comes.
      expectWellFormed(forest.spans, ({ attributes }) => lossRate > 0 && attributes['salt.link'] === 'inferred');
      expectNothingLeft(work);
      for (const span of linked(forest, 'exact')) {
        expect(forest.place(span), span.name).toEqual(truth.get(span.attributes['salt.jid']));
      }
    }),
    OPTIONS,
  );
});
