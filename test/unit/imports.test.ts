import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, it } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

function sourceFiles(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (/^(?:\.|(?:node_modules|dist|test-results)$)/.test(entry.name)) return [];
    return entry.isDirectory() ? sourceFiles(path) : /\.(?:tsx?|js)$/.test(path) ? [path] : [];
  });
}

/** The repository's own files that a file imports: also types, re-exports and `import()`. */
const importsOf = (file: string): string[] =>
  ts
    .preProcessFile(readFileSync(join(ROOT, file), 'utf8'))
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => join(dirname(file), fileName));

function cyclesIn(graph: Map<string, string[]>): string[] {
  const cycles: string[] = [];
  const done = new Set<string>();
  const visit = (file: string, path: string[]): void => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(' -> '));
    else if (!done.has(file)) {
      for (const next of graph.get(file) ?? []) visit(next, [...path, file]);
      done.add(file);
    }
  };
  for (const file of graph.keys()) visit(file, []);
  return cycles;
}

const graph = new Map(sourceFiles('.').map((file) => [file, importsOf(file)]));

it('no file imports itself through others, not even for types', () => {
  expect(graph.get('grafana-plugin/datasource/variables.ts')).toContain('grafana-plugin/datasource/snapshot.ts');
  expect(cyclesIn(graph)).toEqual([]);
});

it('nothing outside test/ imports from it', () => {
  const outside = [...graph].filter(([file]) => !file.startsWith('test/'));
  expect(outside.filter(([, imports]) => imports.some((path) => path.startsWith('test/')))).toEqual([]);
});

it('the demo reads no file in test/', () => {
  const mentionsTests = (file: string): boolean => /\btest\//.test(readFileSync(join(ROOT, file), 'utf8'));
  expect(sourceFiles('demo').filter(mentionsTests)).toEqual([]);
});
