import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** The first folders of `exporter/src` do no I/O, and are told the time. */
const PURE = ['salt', 'trees', 'runs', 'baselines', 'progress', 'findings'];
/** The folders of `exporter/src`. Each imports only from those before it. */
const LAYERS = [...PURE, 'sources', 'store', 'traces', 'metrics', 'api', 'kubernetes', 'settings', 'daemon', 'cli'];
const TESTS = ['**/*.test.ts', 'test/e2e/**', 'test/support/**', 'test/grafana/**'];
const IMPURE = { regex: '^node:(?!crypto$|zlib$)', message: 'This folder does no I/O.' };

const oneWay = LAYERS.slice(0, -1).map((layer, index) => {
  const later = { regex: `^(?:\\.\\./)+(?:${LAYERS.slice(index + 1).join('|')})/`, message: 'Imports go one way.' };
  return {
    files: [`exporter/src/${layer}/**`],
    rules: { 'no-restricted-imports': ['error', { patterns: PURE.includes(layer) ? [later, IMPURE] : [later] }] },
  };
});

export default defineConfig(
  globalIgnores(['**/dist/', '**/node_modules/', '.lab/', 'test-results/']),
  js.configs.recommended,
  tseslint.configs.recommendedTypeChecked,
  {
    languageOptions: {
      globals: globals.node,
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
    },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  oneWay,
  {
    files: [...TESTS, '**/*.js', '**/vitest*.config.ts'],
    extends: [tseslint.configs.disableTypeChecked],
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'off' },
  },
);
