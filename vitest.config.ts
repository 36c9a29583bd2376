import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'exporter',
          include: ['{exporter,dashboards,test}/**/*.test.ts'],
          exclude: ['test/e2e/**', '**/node_modules/**'],
          // Only a hang should trip this. No test asserts on time.
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      'grafana-plugin',
    ],
  },
});
