import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { longestFirst } from './scripts/longest-first.ts';

export default defineConfig({
  test: {
    include: ['test/{unit,integration}/**/*.test.ts'],
    // Many tests only wait for a process.
    maxWorkers: Math.ceil(1.5 * availableParallelism()),
    sequence: { sequencer: longestFirst('delivery', 'history-commands', 'store', 'metrics', 'migration') },
    // Only a hang should trip this. No test asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
