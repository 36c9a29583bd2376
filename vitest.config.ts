import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/{unit,integration}/**/*.test.ts'],
    // The default leaves a core free, which on two cores is half. Many tests only wait for a process.
    maxWorkers: '100%',
    // Only a hang should trip this. No test asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
