import { readdirSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allStates, keyAt } from '../../../exporter/src/salt/columns.ts';
import { plainVerdict } from '../../../exporter/src/salt/verdict.ts';
import { RECORD_TABLES } from '../../../exporter/src/store/batch.ts';
import { Checkpoint } from '../../../exporter/src/store/checkpoint.ts';
import { recorded } from '../../lab/played-bus.ts';
import { fixture } from '../../support/cli.ts';
import { Player } from '../../support/player.ts';
import { fleet, Scene, SCENE_START, seeded } from '../../support/scene.ts';
import { eventsOf, world } from '../../support/worlds.ts';

/** Keeps JSON text by key, as the database does. */
function memoryDatabase() {
  const tables = new Map(RECORD_TABLES.map((table) => [table, new Map()]));
  return {
    put: (table, key, value) => tables.get(table).set(key, JSON.stringify(value)),
    delete: (table, key) => tables.get(table).delete(key),
    /** Stands for history. */
    returns: new Map(),
    records: () => Object.fromEntries([...tables].map(([table, texts]) => [table, [...texts].sort()])),
  };
}

const by = (key, records) => Object.fromEntries([...records].map((record) => [record[key], record]));

/** All of a state as plain data. A restart resets the time at which each job was last heard of. */
function contentsOf({ graph, exports, events, upcomingJobs, jobs, orchestrationJids }) {
  const jidsOf = (list) => [...list].map(({ jid }) => jid).sort();
  const all = {
    jobs: graph.jobs,
    orchestrationJids: graph.orchestrationJids,
    closed: by('jid', exports.closed.values()),
    upcoming: new Map(upcomingJobs.entries()),
    unlinked: events.unlinked,
    indexes: [exports.unsent, jobs.callers, jobs.missingDispatches(), orchestrationJids.runsWithout()].map(jidsOf),
  };
  const plain = (key, value) =>
    key === 'arrivedMillis'
      ? 0
      : key === 'columns' && value
        ? [allStates(value), value.partial]
        : value instanceof Map
          ? Object.fromEntries(value)
          : value;
  return JSON.parse(JSON.stringify(all, plain));
}

async function restored(database) {
  const { state } = new Player().tracker;
  const checkpoint = new Checkpoint(database);
  const saved = checkpoint.load(database.records());
  await checkpoint.loadStates(async (returns) =>
    returns.map(({ jid, node }) => database.returns.get(`${jid} ${node}`)),
  );
  state.restore(saved, 0);
  return state;
}

function withCheckpoint(settings) {
  const [player, database] = [new Player(settings), memoryDatabase()];
  const stateRunEnded = ({ job, node, results }) =>
    database.returns.set(
      `${job.jid} ${node}`,
      allStates(results).map(({ order, verdict, changes, attempts }) =>
        ['unchanged', 'skipped'].includes(verdict.outcome)
          ? { ...keyAt(results, order), changed: [], packages: [], verdict: plainVerdict(verdict.outcome) }
          : { ...keyAt(results, order), changed: [], packages: [], verdict, changes, attempts },
      ),
    );
  player.pipeline.addOutputs({ stage: 'history', stateRunEnded });
  const checkpoint = new Checkpoint(database, () => true);
  const save = () => checkpoint.stage(player.tracker.state);
  save();
  return { player, database, checkpoint, save };
}

/** Plays events with a gap now and then, and compares the disk with the memory after each, and as they time out. */
async function expectDiskToFollow(events, seed) {
  const { player, database, save } = withCheckpoint({ graceMillis: 300, runTimeoutMillis: seed % 3 ? 60_000 : 2500 });
  const random = seeded(seed);
  const moves = events.map(
    (event) => () => (seed > 0 && random() < 0.03 ? player.tracker.gap('salt') : player.play([event])),
  );
  for (const move of [...moves, ...[1000, 10_000, 1e8, 1e8, 1e8].map((millis) => () => player.wait(millis))]) {
    move();
    save();
    const [disk, memory] = [contentsOf(await restored(database)), contentsOf(player.tracker.state)];
    // `expect` is slow, so it only words the difference.
    if (!isDeepStrictEqual(disk, memory)) expect(disk).toEqual(memory);
  }
  expect(contentsOf(await restored(database)).jobs).toEqual({});
}

test('after any event, the state restored from disk equals the state in memory', async () => {
  await fc.assert(
    fc.asyncProperty(world, fc.constantFrom(0, 0.05, 0.2), (drawn, lossRate) =>
      expectDiskToFollow(eventsOf(drawn, lossRate).events, drawn.seed),
    ),
    { seed: 20_261_226, numRuns: Number(process.env.PROPERTY_RUNS ?? 25) },
  );
});

test('so it does if events come between the steps of a first pass', async () => {
  await fc.assert(
    fc.asyncProperty(world, async (drawn) => {
      const { player, database, checkpoint, save } = withCheckpoint({ graceMillis: 300 });
      const { events } = eventsOf(drawn, 0.05);
      while (events.length > 0) {
        player.play(events.splice(0, 8));
        const steps = checkpoint.stageInSteps(player.tracker.state);
        while (!steps.next().done) player.play(events.splice(0, 2));
        save();
        expect(contentsOf(await restored(database))).toEqual(contentsOf(player.tracker.state));
      }
    }),
    { seed: 20_270_102, numRuns: 25 },
  );
});

const RECORDINGS = ['salt-3007', 'salt-3008', 'extension'].flatMap((folder) =>
  readdirSync(fixture(`recordings/${folder}`))
    .filter((name) => name.endsWith('.bus') && name !== 'oversized.bus')
    .map((name) => `${folder}/${name.replace('.bus', '')}`),
);

test.each(RECORDINGS.map((name, index) => [name, index % 2 && index]))('so it does in %s', (name, seed) =>
  expectDiskToFollow(recorded(name), seed),
);

test('a run that ends stops being a candidate for an orchestration jid on disk too', async () => {
  const scene = new Scene();
  const plan = { sls: 'orch.a', viaApi: true, steps: [{ id: 'web', sls: 'web', nodes: fleet(1) }] };
  const first = scene.run(SCENE_START, plan);
  const second = scene.run(SCENE_START + 1000, { ...plan, steps: [] });
  const { player, database, save } = withCheckpoint({ runTimeoutMillis: 60_000 });
  const candidatesOnDisk = async () => {
    save();
    return [...(await restored(database)).graph.orchestrationJids.values()].map(({ candidates }) => candidates);
  };
  const events = scene.take().filter(({ tag }) => !/^salt\/run\/\d+\/ret$/.test(tag));
  player.play(events);
  expect(await candidatesOnDisk()).toEqual([[second.jid]]);
  // The second run has been silent for a little longer than the first.
  player.wait(player.tracker.state.graph.job(second.jid).arrivedMillis + 60_000 - player.now);
  expect(player.openTraces().map(({ root }) => root.jid)).toEqual([first.jid]);
  expect(await candidatesOnDisk()).toEqual([[]]);
});

test('a finished ping is not saved, until a run that has missed its dispatches may claim it', async () => {
  const scene = new Scene();
  const run = scene.run(SCENE_START, { sls: 'orch.a', steps: [] });
  const ping = scene.job(SCENE_START + 10_000, { nodes: fleet(2) });
  const { player, database, save } = withCheckpoint({ traceJobs: 'default' });
  const jidsOnDisk = async () => (save(), [...(await restored(database)).graph.jobs.keys()]);
  player.play(scene.take().filter(({ tag }) => tag !== `salt/run/${run.jid}/ret`));
  expect(await jidsOnDisk()).toEqual([run.jid]);
  player.tracker.gap('salt');
  expect(await jidsOnDisk()).toEqual([run.jid, ping.jid]);
});
