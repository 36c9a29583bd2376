import { defineConfig } from 'vitest/config';

const MINUTE_MILLIS = 60_000;

export default defineConfig({
  test: {
    include: ['test/e2e/**/*.test.ts'],
    // Each file starts real services, and two labs at once starve a small machine.
    fileParallelism: false,
    testTimeout: 5 * MINUTE_MILLIS,
    // The first hook on a new machine also installs what it starts.
    hookTimeout: 15 * MINUTE_MILLIS,
  },
});
