import { readFileSync } from 'node:fs';
import { VariableRefresh } from '@grafana/grafana-foundation-sdk/dashboard';
import { describe, expect, it } from 'vitest';
import { buildDashboards } from '../../../dashboards/src/dashboards.ts';

describe.each(Object.entries(buildDashboards()))('%s', (file, built) => {
  const text = readFileSync(new URL(`../../../dashboards/${file}`, import.meta.url), 'utf8');
  const variables = JSON.parse(text).templating.list;
  const namesOf = (matches) => variables.filter(matches).map(({ name }) => name);

  it('is what `npm run dashboards` writes', () => {
    expect(JSON.parse(text)).toEqual(JSON.parse(JSON.stringify(built)));
  });

  it('defines exactly the variables that it uses', () => {
    const used = new Set([...text.matchAll(/\$\{?([a-z]\w*)/g)].map(([, name]) => name));
    expect([...used].sort()).toEqual(namesOf(() => true).sort());
  });

  // Grafana replaces a list variable's value that is not among its options.
  it('keeps any jid, state and trace data source, by holding them in text boxes', () => {
    const isOpenEnded = ({ name }) => ['traces', 'run', 'sls', 'state', 'package'].includes(name);
    expect(namesOf(({ type }) => type === 'textbox')).toEqual(namesOf(isOpenEnded));
  });

  it('does not reload a list on refresh, which would reset a value from a link', () => {
    const lists = variables.filter(({ type }) => type === 'query');
    expect(new Set(lists.map(({ refresh }) => refresh))).toEqual(new Set([VariableRefresh.OnDashboardLoad]));
  });
});
