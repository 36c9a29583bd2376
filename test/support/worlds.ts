import fc from 'fast-check';
import { fleet, MILLI, Scene, SCENE_START, seeded } from './scene.ts';

// Few names and nodes, so that runs and unrelated jobs often make the very same call at the same moment.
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

/** Overlapping runs, and unrelated jobs among them. */
export const world = fc.record({ seed: fc.nat(), runs: timed(run, 4), others: timed(job, 4) });

/** The events of a world, some lost and some repeated, and the step that really started each job. */
export function eventsOf({ seed, runs, others }, lossRate: number) {
  const scene = new Scene(seed);
  for (const [at, plan] of runs) scene.run(SCENE_START + at * MILLI, plan);
  for (const [at, plan] of others) scene.job(SCENE_START + at * MILLI, plan);
  const random = seeded(seed);
  const events = scene
    .take()
    .flatMap((event) => (random() < lossRate ? [] : random() < 0.1 ? [event, event] : [event]));
  return { events, truth: scene.truth };
}
