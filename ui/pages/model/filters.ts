/** The filters of the lists. Each has the same name in a page's address and in the API. */
import { type FilterParameter, RUN_FILTERS } from '../../../exporter/src/contract/questions/parameters.ts';
import { definitionOf, type Question, type QUESTIONS } from '../../../exporter/src/contract/questions/table.ts';
import { parseTime } from '../../../exporter/src/contract/time-text.ts';
import { labelOf } from '../../shared/labels.ts';
import type { AddressParameters } from './routes.ts';

type NamedFilter = FilterParameter & { name: string };
type FilterOf<Q extends Question> = keyof (typeof QUESTIONS)[Q]['filters'] & string;

/** A filter with a few fixed values. An option may stand for several, and the one with none is the default. */
export interface Choice {
  name: string;
  label: string;
  options: { label: string; values: string[]; description?: string }[];
}

/** The filters of one list, besides its time range. */
export interface FilterSet {
  choices: Choice[];
  main: NamedFilter[];
  /** These show on request, or when one is set. */
  more: NamedFilter[];
  /** The list is of the present, and has no time range. */
  timeless?: boolean;
}

/**
 * Every filter of a question. Those in `main` always show. One with fixed values offers each of them, unless `offered`
 * has other options for it.
 */
export function filterSetOf<Q extends Question>(
  question: Q,
  main: FilterOf<Q>[],
  offered: Partial<Record<FilterOf<Q>, Choice['options']>> = {},
): FilterSet {
  const all = Object.entries(definitionOf(question).filters).map(([name, filter]) => ({
    ...filter,
    name: name as FilterOf<Q>,
  }));
  const more = all.filter(({ name, choices }) => !choices && !main.includes(name));
  return {
    choices: all.flatMap(({ name, label, choices }) => {
      const options = offered[name] ?? choices?.map((value) => ({ label: labelOf(value), values: [value] }));
      return options ? { name, label, options: [{ label: 'All', values: [] }, ...options] } : [];
    }),
    main: main.flatMap((name) => all.filter((filter) => filter.name === name)),
    // Those that every list has go last.
    more: more.toSorted((a, b) => Number(a.name in RUN_FILTERS) - Number(b.name in RUN_FILTERS)),
  };
}

/** A set without some filters, such as those that the page's subject takes. */
export function without(set: FilterSet, names: string[]): FilterSet {
  const isKept = ({ name }: { name: string }): boolean => !names.includes(name);
  return { ...set, choices: set.choices.filter(isKept), main: set.main.filter(isKept), more: set.more.filter(isKept) };
}

const namesOf = ({ choices, main, more, timeless }: FilterSet): string[] => [
  ...[...choices, ...main, ...more].map(({ name }) => name),
  ...(timeless ? [] : ['from', 'to']),
];

/** The filters that an address sets. Any other parameter, such as one that a chat adds, is left out. */
export const filtersIn = (search: URLSearchParams, set: FilterSet): Record<string, string[]> =>
  Object.fromEntries(
    namesOf(set)
      .map((name) => [name, search.getAll(name).filter(Boolean)] as const)
      .filter(([, values]) => values.length > 0),
  );

/** Parameters that remove every filter. */
export const noFilters = (set: FilterSet): AddressParameters =>
  Object.fromEntries([...namesOf(set), 'cursor'].map((name) => [name, undefined]));

/** Filters in a few words, for a title. */
export const filtersText = (filters: Record<string, string[]>): string =>
  Object.entries(filters)
    .map(([name, values]) => `${name} ${filterText(values)}`)
    .join('; ');

/**
 * The values in what was typed. Where a comma may be part of one, "a, b" could be one value or two, so all three are looked
 * for. Pairs all have to match, and so a comma parts them only before a key.
 */
export function valuesOf(text: string, { hasCommas, type }: FilterParameter): string[] {
  const comma = type === 'pair' ? /,\s(?=[^,=]+=)/ : hasCommas ? /,\s/ : ',';
  const values = text.split(comma).flatMap((value) => value.trim() || []);
  return hasCommas && type !== 'pair' && values.length > 1 ? [text.trim(), ...values] : values;
}

/** The text that stands for some values in a field. */
export const filterText = (values: string[]): string =>
  values.slice(1).join(', ') === values[0]?.replace(/\s*,\s+/g, ', ') ? values[0] : values.join(', ');

/** A time for `from` or `to`. It is UTC, so that a link means the same to every reader. */
export const timeParameter = (millis: number): string => new Date(millis).toISOString().replace(/(?::00)?\.000Z$/, 'Z');

/** The time that a `from` or `to` stands for now, if it is valid. */
export const millisOf = (text = ''): number | undefined =>
  /^\d+$/.test(text) ? Number(text) : parseTime(text, Date.now());
