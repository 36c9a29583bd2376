import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { longestFirst } from './scripts/longest-first.ts';

/** These mock a module, or set variables that a module reads once, so each needs a process of its own. */
const ISOLATED = ['test/integration/grafana-history.test.ts', 'test/unit/{logs,traces}/collector.test.ts'];

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: 'isolated', include: ISOLATED } },
      // Loading and compiling the exporter again for each file would take a fifth of the time.
      {
        extends: true,
        test: { name: 'shared', include: ['test/{unit,integration}/**/*.test.ts'], exclude: ISOLATED, isolate: false },
      },
    ],
    // Many tests only wait for a process.
    maxWorkers: Math.ceil(1.5 * availableParallelism()),
    sequence: {
      sequencer: longestFirst('store', 'history-commands', 'metrics', 'correlation', 'watch', 'logs', 'migration'),
    },
    // Only a hang should trip this. No test asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
