import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    name: 'grafana-plugin',
    root: import.meta.dirname,
    include: ['{panel,datasource,shared}/**/*.test.ts', '*.test.ts'],
  },
});
