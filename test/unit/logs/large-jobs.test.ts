import { describe, expect, test, vi } from 'vitest';
import { LoggedPlayer } from '../../support/logged.ts';
import { fleet, Scene, SCENE_START } from '../../support/scene.ts';

const [NODES, STATES] = [30, 100];

function play(onPostponed?: () => void) {
  const scene = new Scene();
  scene.job(SCENE_START, { sls: 'app', nodes: fleet(NODES), states: STATES, every: 'changed' });
  return new LoggedPlayer().restart({ onPostponed }).play(scene.take()).waitOut();
}

const texts = ({ records }) => records.map((record) => JSON.stringify(record)).sort();
const uids = (player) => player.named('salt.state').map(({ attributes }) => attributes['log.record.uid']);

describe('a job with thousands of changed states', () => {
  test('gets the same records a few at a time as all at once', () => {
    const onPostponed = vi.fn();
    const player = play(onPostponed);
    expect(onPostponed).toHaveBeenCalledOnce();
    const counts = [uids(player).length];
    for (let isDone = false; !isDone; counts.push(uids(player).length)) isDone = player.writePostponed(() => true);
    expect(counts).toEqual(Array.from({ length: 26 }, (_, turn) => 500 + turn * STATES));
    expect(texts(player)).toEqual(texts(play()));
    expect(player.held.size).toBe(0);
  });

  test('gets each record once if the exporter is killed half-way', () => {
    const player = play(() => undefined);
    player.writePostponed(() => true);
    player.restart().wait(1000);
    expect([uids(player).length, new Set(uids(player)).size]).toEqual([NODES * STATES, NODES * STATES]);
    expect(new Set(player.records.map(({ traceId }) => traceId)).size).toBe(1);
    expect(player.held.size).toBe(0);
  });
});
