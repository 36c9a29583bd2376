import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createProgram } from '../../exporter/src/cli/program.ts';
import { CATALOG } from '../../exporter/src/metrics/catalog.ts';
import { ALL_SETTINGS, keyOf } from '../../exporter/src/settings/table.ts';
import { ATTR } from '../../exporter/src/traces/attributes.ts';
import { DEFAULT_OPTIONS } from '../../grafana-plugin/panel/options.ts';

const at = (path) => new URL(`../../${path}`, import.meta.url);
const read = (path) => readFileSync(at(path), 'utf8');
const pages = ['README.md', ...readdirSync(at('docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))];

/** The cells of the table rows that begin with a name in code, without their markup. */
const rows = (text) =>
  [...text.matchAll(/^\| (`.*) \|$/gm)].map(([, row]) =>
    row.split('|').map((cell) => cell.replace(/[`\\]/g, '').trim()),
  );

test('the settings are as the manual lists them', () => {
  const listed = rows(read('docs/settings.md').split('## OpenTelemetry')[0]);
  expect(listed).toEqual(
    ALL_SETTINGS.map(([name, { separator, secret, defaults, commands, help }]) => [
      keyOf(name) + (separator ? ' …' : '') + (secret ? ' (no flag)' : ''),
      defaults.join(', '),
      commands.join(', '),
      help,
    ]),
  );
});

test('so are the metrics', () => {
  const listed = rows(read('docs/metrics.md').split('## From other')[0]);
  expect(listed).toEqual(Object.entries(CATALOG).map(([name, { type, help }]) => [name, type, help]));
});

test('so are the alerts', () => {
  const names = parse(read('dashboards/alerts.yml')).groups.flatMap(({ rules }) => rules.map(({ alert }) => alert));
  expect(rows(read('docs/alerts.md').split('## Dashboards')[0]).map(([name]) => name)).toEqual(names);
});

test.each([
  ['docs/traces.md', Object.values(ATTR)],
  ['docs/grafana.md', Object.keys(DEFAULT_OPTIONS)],
])('%s has every name', (page, names) => {
  expect(names.filter((name) => !read(page).includes(`\`${name}\``))).toEqual([]);
});

test.each(pages)('the flags and links of %s exist', (page) => {
  const flags = createProgram().commands.flatMap(({ options }) => options.map(({ long }) => long));
  const ofOthers = ['--no-', '--export-*', '--profile', '--enable-feature', '--help', '--out', '--org', '--root-url'];
  const named = [...read(page).matchAll(/`(--[\w*-]+)/g)].map(([, flag]) => flag);
  expect(named.filter((flag) => ![...flags, ...ofOthers].includes(flag))).toEqual([]);
  const links = [...read(page).matchAll(/\]\((?!http)([\w./-]+)/g)].map(([, path]) => path);
  expect(links.filter((path) => !existsSync(new URL(path, at(page))))).toEqual([]);
});

test("the README's sample of explain is its real output", () => {
  expect(read('README.md')).toContain(`previous.bus\n${read('test/integration/explain.golden.txt')}\`\`\``);
});
