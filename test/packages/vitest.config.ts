import { defineConfig } from 'vitest/config';

const MINUTE_MILLIS = 60_000;

export default defineConfig({
  test: {
    include: ['test/packages/*.test.ts'],
    fileParallelism: false,
    testTimeout: 10 * MINUTE_MILLIS,
    // The first hook on a new machine also makes the Debian root.
    hookTimeout: 30 * MINUTE_MILLIS,
  },
});
