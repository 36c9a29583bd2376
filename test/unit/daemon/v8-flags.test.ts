import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const MODULE = new URL('../../../exporter/src/daemon/v8-flags.ts', import.meta.url);

/** The most room that young objects get in a process in which many of them survive. */
async function youngMiB(first, pause = 'await nextTurn()') {
  const script = `
    import { setImmediate as nextTurn } from 'node:timers/promises';
    import { getHeapSpaceStatistics } from 'node:v8';
    import { tuneV8, watchHeap } from '${MODULE}';
    ${first};
    const kept = [];
    let most = 0;
    for (let count = 0; count < 2e6; count++) {
      kept[count % 150_000] = { list: [count] };
      if (count % 2000 > 0) continue;
      ${pause};
      const young = getHeapSpaceStatistics().find((space) => space.space_name === 'new_space');
      most = Math.max(most, young.space_used_size + young.space_available_size);
    }
    console.log(most / 2 ** 20);`;
  const args = ['--import', 'tsx', '--input-type=module', '--eval', script];
  return Number((await promisify(execFile)(process.execPath, args)).stdout);
}

test('the room for young objects stops growing early', async () => {
  const [inTurns, inOneTurn, untuned] = await Promise.all([
    youngMiB('tuneV8()'),
    youngMiB('tuneV8()', 'watchHeap(count)'),
    youngMiB(''),
  ]);
  const tuned = Math.max(inTurns, inOneTurn);
  // On Node 24 it can end up twice as large, so the packages also give the limit on Node's command line.
  expect(tuned).toBeLessThanOrEqual(parseInt(process.versions.node) <= 20 ? 8 : 16);
  expect(tuned).toBeLessThan(0.75 * untuned);
});
