import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recorded } from '../../lab/played-bus.ts';
import { expectWellFormed, Forest } from '../../support/expect-traces.ts';
import { Player } from '../../support/player.ts';
import { fleet, Scene, SCENE_START } from '../../support/scene.ts';
import { eventsOf, world } from '../../support/worlds.ts';

const OPTIONS = { seed: 20_260_115, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };

function play(drawn, lossRate: number) {
  const { events, truth } = eventsOf(drawn, lossRate);
  const player = new Player().play(events).waitOut();
  return { truth, state: player.tracker.state, forest: new Forest(player.spans) };
}

function expectNothingLeft({ graph, exports, jobs, orchestrationJids }) {
  const left = [graph.jobs, graph.orchestrationJids, exports.unsent, jobs.callers, orchestrationJids.runsWithout()];
  expect(left.flatMap((each) => [...each])).toEqual([]);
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
      // An unrelated job that names a batch's next nodes in a list cannot be told from its slice, so these use a glob.
      const others = drawn.others.map(([at, plan]) => [at, { ...plan, target: 'node*' }]);
      const { truth, state, forest } = play({ ...drawn, others }, 0);
      expectWellFormed(forest.spans);
      expectNothingLeft(state);
      for (const span of linked(forest, 'exact', 'inferred')) {
        expect(forest.place(span), span.name).toEqual(truth.get(span.attributes['salt.jid']));
      }
    }),
    OPTIONS,
  );
});

test('a run on its own: every job is under its step, and no link is ambiguous', () => {
  fc.assert(
    fc.property(world, ({ seed, runs }) => {
      const { truth, forest } = play({ seed, runs: runs.slice(0, 1), others: [] }, 0);
      const sure = linked(forest, 'exact', 'inferred');
      // A healthy probe gets no span.
      const jobs = [...truth.keys()].filter((jid) => forest.job(jid));
      expect(linked(forest, 'ambiguous')).toEqual([]);
      expect(sure.map(({ attributes }) => attributes['salt.jid']).sort()).toEqual(jobs.sort());
      expect(jobs.length).toBeGreaterThanOrEqual(runs[0][1].steps.length);
      expect(sure.map((span) => forest.place(span))).toEqual(
        sure.map(({ attributes }) => truth.get(attributes['salt.jid'])),
      );
    }),
    { ...OPTIONS, numRuns: OPTIONS.numRuns / 3 },
  );
});

test('among identical runs too, a job that the final return names is exact or was surely inferred', () => {
  const scene = new Scene();
  const plan = { sls: 'orch.a', viaApi: true, steps: ['web', 'db'].map((sls) => ({ id: sls, sls, nodes: fleet(2) })) };
  for (const offset of [0, 1000, 2000]) scene.run(SCENE_START + offset, plan);
  const forest = new Forest(new Player().play(scene.take()).waitOut().spans);
  const sure = linked(forest, 'exact', 'inferred');
  expect(new Map(sure.map((span) => [span.attributes['salt.jid'], forest.place(span)]))).toEqual(scene.truth);
});

test('with events lost too: no wrong parent is marked exact, and nothing is left behind', () => {
  fc.assert(
    fc.property(world, fc.constantFrom(0, 0.02, 0.1, 0.3), (drawn, lossRate) => {
      const { truth, state, forest } = play(drawn, lossRate);
      // A run whose start was lost unnoticed can have a job sent as another run's, under a step that never comes.
      expectWellFormed(forest.spans, ({ attributes }) => lossRate > 0 && attributes['salt.link'] === 'inferred');
      expectNothingLeft(state);
      for (const span of linked(forest, 'exact')) {
        expect(forest.place(span), span.name).toEqual(truth.get(span.attributes['salt.jid']));
      }
    }),
    OPTIONS,
  );
});

test('a run whose start was missed does not pass its metadata on to the next such run', () => {
  const metadataOf = (name) => {
    const events = recorded(name);
    const start = events.findIndex(({ tag }) => /^salt\/run\/\d+\/new$/.test(tag));
    return new Player().play(events.slice(start + 1, start + 4)).openTraces()[0].tree.metadata;
  };
  expect(metadataOf('extension/metadata')).toMatchObject({ foo: 'bar' });
  expect(metadataOf('salt-3007/ordered')).toBeUndefined();
});
