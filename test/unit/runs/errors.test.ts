import { expect, test } from 'vitest';
import { Forest } from '../../support/expect-traces.ts';
import { Player } from '../../support/player.ts';
import { fleet, Scene, SCENE_START, SECOND } from '../../support/scene.ts';

const PLAN = { sls: 'orch.a', steps: [{ id: 'web', sls: 'web', nodes: fleet(2) }] };

/** Two runs that have returned and are still open. Building a tree throws for the job that `pick` chooses. */
function withBrokenJob(pick, dropFinalReturn = false) {
  const scene = new Scene();
  const [first, second] = [scene.run(SCENE_START, PLAN), scene.run(SCENE_START + 5 * SECOND, PLAN)];
  const events = scene.take().filter(({ tag }) => !dropFinalReturn || tag !== `salt/run/${first.jid}/ret`);
  const player = new Player({ graceMillis: 60_000 }).play(events);
  const [stepJob] = [...scene.truth].find(([, { run }]) => run === first.jid);
  const errors = [];
  player.onError = (jid, { message }) => errors.push([jid, message]);
  const jids = { run: first.jid, stepJob, other: second.jid };
  Object.defineProperty(player.tracker.state.graph.job(pick(jids)), 'events', {
    get() {
      throw new Error('broken');
    },
  });
  return { player, errors, ...jids };
}

test.each([
  ['at a tick', (player) => player.waitOut()],
  ['at the end of the input', (player) => player.tracker.closer.finish('the input ends')],
])('a run that throws while it is closed %s is reported once, and the rest is exported', (_when, end) => {
  const { player, errors, run, stepJob, other } = withBrokenJob(({ run }) => run);
  end(player);
  const forest = new Forest(player.spans);
  expect(errors).toEqual([[run, 'broken']]);
  expect(forest.job(other).attributes['salt.result']).toBe('success');
  expect(forest.job(stepJob)).toMatchObject({ name: 'state.sls web' });
  // Nothing is left for the checkpoint, so a restart cannot meet it again.
  expect(player.tracker.state.graph.jobs.size).toBe(0);
});

test('a job that throws while it is exported early is not tried again at every tick', () => {
  const { player, errors, stepJob, other } = withBrokenJob(({ stepJob }) => stepJob, true);
  player.wait(61_000).wait(1000).wait(1000);
  expect(errors).toEqual([[stepJob, 'broken']]);
  expect(new Forest(player.spans).job(other)).toBeDefined();
  expect(player.waitOut().tracker.state.graph.jobs.size).toBe(0);
});

test('a run whose tree throws does not hide the other open runs', () => {
  const { player, errors, run, other } = withBrokenJob(({ run }) => run);
  expect(player.openTraces().map(({ root }) => root.jid)).toEqual([other]);
  expect(errors).toEqual([[run, 'broken']]);
});

test('a scheduled run whose deadline throws does not hold up the others that are due', () => {
  const scene = new Scene();
  for (const [index, node] of fleet(2).entries()) scene.scheduled(SCENE_START + index, node, 3);
  const player = new Player({ graceMillis: 60_000 }).play(scene.take());
  const [broken, other] = player.tracker.state.exports.unasked;
  const errors = [];
  player.onError = (jid, { message }) => errors.push([jid, message]);
  Object.defineProperty(broken, 'arrivedMillis', {
    get() {
      throw new Error('broken');
    },
  });
  player.tracker.closer.closeDueJobsInLockstep(player.now + 61_000);
  expect(errors).toEqual([[broken.jid, 'broken']]);
  expect(player.closed.map(({ root }) => root.jid)).toEqual([other.jid]);
  expect(player.tracker.state.graph.jobs.size).toBe(0);
});
