import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cli, fixture } from '../support/cli.ts';

const path = (name) => fixture(`recordings/incidents/${name}.bus`);
const names = readdirSync(fixture('integration/explain-incidents')).map((file) => file.replace('.txt', ''));

async function explained(name, ...history) {
  const { stdout, stderr } = await cli([
    'explain',
    path(name),
    ...history.flatMap((each) => ['--history', path(each)]),
  ]);
  expect(stderr).toBe('');
  return stdout;
}

test.each(names)('%s', async (name) => {
  await expect(await explained(name)).toMatchFileSnapshot(`explain-incidents/${name}.txt`);
});

test('after a good run, the node that was never upgraded is not reached', async () => {
  expect((await explained('upgrade-stops-at-n2', 'upgrade-succeeds')).split('\n\n')[1].split('\n')).toEqual([
    'Failed         n2 at Deploy node n2 › Install',
    'Rolled back    n2',
    'Not reached    n3 at Deploy node n3',
    'Done           n1',
    'Never ran      Deploy node n2 › Wait for API',
    '               Deploy node n2 › Reconfigure peers',
    '               Deploy node n3',
  ]);
});

test('a nested failure is new on another node, and not on the same one', async () => {
  const history = ['upgrade-stops-at-n2', 'upgrade-succeeds'];
  expect(await explained('upgrade-stops-at-n2', ...history)).toContain('no new failure');

  const recorded = readFileSync(path('upgrade-stops-at-n2'), 'latin1');
  const swapped = Buffer.from(
    recorded.replace(/(?<![a-z])n[12](?!\d)/g, (node) => (node === 'n1' ? 'n2' : 'n1')),
    'latin1',
  );
  const { stdout } = await cli(['explain', '-', ...history.flatMap((each) => ['--history', path(each)])], {}, swapped);
  expect(stdout).toContain('new failure: Deploy node n1 › Install › start kubelet');
});
