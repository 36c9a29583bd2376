import { expect, test, vi } from 'vitest';
import { reportFaults } from '../../../exporter/src/daemon/faults.ts';
import { Health } from '../../../exporter/src/metrics/health.ts';
import { Player } from '../../support/player.ts';
import { fleet, Scene, SCENE_START, SECOND } from '../../support/scene.ts';

const fail = () => {
  throw new Error('broken');
};

function twoJobs() {
  const scene = new Scene();
  const jids = [0, 10 * SECOND].map((at) => scene.job(SCENE_START + at, { sls: 'web', nodes: fleet(1) }).jid);
  const [player, errors] = [new Player(), []];
  player.onError = (jid, _error, stage) => errors.push([stage, jid]);
  return { events: scene.take(), jids, player, errors };
}

test.each(['jobStarted', 'nodeReturned', 'traceClosed'])('an output that throws in %s stops nothing else', (method) => {
  const { events, jids, player, errors } = twoJobs();
  const later = vi.fn();
  player.pipeline.addOutputs({ stage: 'metrics', [method]: fail }, { stage: 'history', [method]: later });
  player.play(events).waitOut();
  expect(errors).toEqual(jids.map((jid) => ['metrics', jid]));
  expect(later).toHaveBeenCalledTimes(2);
  expect(player.sent.filter(({ parentSpanId }) => !parentSpanId)).toHaveLength(2);
});

test("a throw while one trace's spans are written costs only that trace", () => {
  const { events, jids, player, errors } = twoJobs();
  vi.spyOn(player.sent, 'push').mockImplementationOnce(fail);
  player.play(events).waitOut();
  expect(errors).toEqual([['spans', jids[0]]]);
  expect(new Set(player.sent.map(({ attributes }) => attributes['salt.jid']))).toEqual(new Set([jids[1]]));
  expect(player.closed).toHaveLength(2);
});

test('the daemon counts and logs such an error', () => {
  const [health, log] = [new Health(), { often: vi.fn() }];
  reportFaults(health, log).onError('spans', new TypeError('broken'), '7');
  expect(health.errors.spans.value).toBe(1);
  expect(log.often.mock.calls[0][1]).toMatch(/^internal error while building spans.*\(jid 7\): TypeError: broken/);
});
