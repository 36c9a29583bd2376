import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** The folders of `exporter/src`. Each imports only from those before it. */
const LAYERS = ['salt', 'runs', 'sources', 'store', 'traces', 'metrics', 'api', 'kubernetes', 'cli'];
const TESTS = ['**/*.test.ts', 'test/e2e/**', 'test/support/**', 'test/grafana/**'];
/** `salt` and `runs` are pure: they do no I/O, and are told the time. */
const IMPURE = { regex: '^node:(?!crypto$|zlib$)', message: 'This folder does no I/O.' };

const oneWay = LAYERS.slice(0, -1).map((layer, index) => {
  const later = { regex: `^(?:\\.\\./)+(?:${LAYERS.slice(index + 1).join('|')})/`, message: 'Imports go one way.' };
  return {
    files: [`exporter/src/${layer}/**`],
    rules: { 'no-restricted-imports': ['error', { patterns: index < 2 ? [later, IMPURE] : [later] }] },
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
