import { defineConfig } from 'vitest/config';
import { longestFirst } from './scripts/longest-first.ts';

const MINUTE_MILLIS = 60_000;

export default defineConfig({
  test: {
    include: ['test/e2e/**/*.test.ts'],
    globalSetup: 'test/grafana/build.ts',
    // A lab waits for Salt more than it works. Past this many, they starve two cores.
    maxWorkers: 3,
    sequence: { sequencer: longestFirst('traces', 'extension', 'incidents', 'sources', 'alerts', 'resilience') },
    testTimeout: 5 * MINUTE_MILLIS,
    expect: { poll: { timeout: MINUTE_MILLIS } },
    // The first hook on a new machine also installs what it starts.
    hookTimeout: 15 * MINUTE_MILLIS,
  },
});
