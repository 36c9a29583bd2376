import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/{unit,integration}/**/*.test.ts'],
    // Only a hang should trip this. No test asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
