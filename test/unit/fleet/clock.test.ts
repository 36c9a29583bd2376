import { expect, test } from 'vitest';
import { Metered } from '../../support/metered.ts';
import { Scene, SCENE_START, SECOND } from '../../support/scene.ts';

/** Plays a run whose stamps are so many hours from the start. It arrives after those played before, whatever they say. */
function play(metered, hours, failsOn) {
  const scene = new Scene();
  const steps = [{ id: 'deploy', sls: 'app', target: 'web*', nodes: ['web1'], failsOn }];
  scene.run(SCENE_START + hours * 3600 * SECOND, { sls: 'orch.a', steps });
  metered.play(scene.take()).wait(120);
}

const resultsOf = async (metered) => ({
  last: await metered.list('salt_run_last_info', 'result'),
  failing: await metered.list('salt_run_failure_age_seconds', 'step'),
});

test("a run that fails after the master's clock has stepped back is the last one, and stays failing", async () => {
  const metered = new Metered();
  play(metered, 1, []);
  play(metered, 0, ['web1']);
  expect(await resultsOf(metered)).toEqual({ last: ['failure'], failing: ['deploy'] });
});

test('a failure with a stamp in the future ends with the next good run', async () => {
  const metered = new Metered();
  play(metered, 5, ['web1']);
  play(metered, 0, []);
  expect(await resultsOf(metered)).toEqual({ last: ['success'], failing: [] });
});

test('a days-old success that is sent again is no rerun of a failure', async () => {
  const metered = new Metered();
  play(metered, 0, ['web1']);
  play(metered, -72, []);
  expect(await resultsOf(metered)).toEqual({ last: ['failure'], failing: ['deploy'] });
});
