import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

function sourceFiles(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (/^(?:\.|(?:node_modules|dist|test-results)$)/.test(entry.name)) return [];
    return entry.isDirectory() ? sourceFiles(path) : /\.(?:tsx?|js)$/.test(path) ? [path] : [];
  });
}

it('the demo reads no file in test/', () => {
  const mentionsTests = (file: string): boolean => /\btest\//.test(readFileSync(join(ROOT, file), 'utf8'));
  expect(sourceFiles('demo').filter(mentionsTests)).toEqual([]);
});

it('an exported name has one meaning', () => {
  const declaration = /^export (?:abstract |async )?(?:function\*?|class|const|interface|type) (\w+)/gm;
  const names = ['exporter/src', 'ui', 'grafana-plugin'].flatMap(sourceFiles).flatMap((file) => {
    const found = readFileSync(join(ROOT, file), 'utf8').matchAll(declaration);
    return [...new Set(Array.from(found, ([, name]) => name))];
  });
  // Grafana looks for `plugin` in the module of each plugin.
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual(['plugin']);
});
