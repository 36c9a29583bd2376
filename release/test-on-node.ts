/** `npm run test:bundled-node`: runs the tests of `npm test` on the Node that the packages carry. Arguments go to vitest. */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { type Architecture, fetchNode } from './node.ts';
import { ROOT, run, write } from './programs.ts';

const dir = mkdtempSync(join(tmpdir(), 'saltscope-node-'));
try {
  const node = join(dir, 'node');
  write(node, fetchNode(process.arch as Architecture, dir).program, 0o755);
  console.log(`Testing on Node ${run(node, ['--version'])}`);
  const { status } = spawnSync(node, ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)], {
    cwd: ROOT,
    stdio: 'inherit',
    env: { ...process.env, PATH: `${dir}${delimiter}${process.env.PATH}` },
  });
  process.exitCode = status ?? 1;
} finally {
  rmSync(dir, { recursive: true });
}
