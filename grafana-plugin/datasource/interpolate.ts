import { FILTER_NAMES, meansAny, type QueryFilters } from '../shared/query.ts';

/** Grafana's `replace`, bound to a request's variables. It hands each variable's value, or values, to `format`. */
export type Replace = (text: string, format: (value: string | string[]) => string) => string;

// No name holds a NUL.
const PLACEHOLDER = '\0';

/** The text once for each value of its variables: `web-$site` gives `web-east` and `web-west`. */
function expand(text: string, replace: Replace): string[] {
  const lists: string[][] = [];
  const [first = '', ...rest] = replace(text, (value) => {
    const values = [value].flat();
    lists.push(values.length > 0 ? values : ['']);
    return PLACEHOLDER;
  }).split(PLACEHOLDER);
  return rest
    .reduce(
      (starts, after, at) => starts.flatMap((start) => (lists[at] ?? ['']).map((value) => start + value + after)),
      [first],
    )
    .map((value) => value.trim());
}

/** Fills in a query's variables. One with several values gives several filter values. */
export function interpolate<Query extends QueryFilters & { run?: string }>(query: Query, replace: Replace): Query {
  const filled = { ...query };
  for (const name of FILTER_NAMES) {
    const values = [query[name] ?? []].flat().flatMap((text) => expand(text, replace));
    if (name === 'metadata') filled[name] = values.filter((pair) => !meansAny(pair.slice(pair.indexOf('=') + 1)));
    else filled[name] = values.some(meansAny) ? [] : values;
  }
  const [run = '', ...others] = expand(query.run ?? '', replace);
  return { ...filled, run: meansAny(run) || others.length > 0 ? '' : run };
}
