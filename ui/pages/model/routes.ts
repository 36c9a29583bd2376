/** The pages' addresses. They are relative to the document's base, which takes in a proxy's prefix. */
import { orUndefined } from '../../../exporter/src/contract/attempt.ts';
import { isGlob } from '../../../exporter/src/contract/matching.ts';
import { pageLink, queryOf } from '../../../exporter/src/contract/page-links.ts';

/** A page in the navigation bar. */
export type PageName =
  'overview' | 'runs' | 'problems' | 'fleet' | 'nodes' | 'jobs' | 'packages' | 'changes' | 'drift' | 'states';

/** Parameters to set in an address. One that is empty or undefined is left out. */
export type AddressParameters = Record<string, string | readonly string[] | null | undefined>;

/** The run or node that a segment of a path names. A link that was cut short may end in half an escape, and names none. */
export const nameIn = (segment: string): string | undefined => orUndefined(() => decodeURIComponent(segment));

/** A path with these parameters, over those of `search`. */
export function withParameters(path: string, parameters: AddressParameters, search?: URLSearchParams): string {
  const before = [...(search?.keys() ?? [])].map((name) => [name, search!.getAll(name)] as const);
  const all = Object.entries({ ...Object.fromEntries(before), ...parameters });
  return path + queryOf(Object.fromEntries(all.map(([name, values]) => [name, [values ?? []].flat().filter(Boolean)])));
}

/** The address of a list. */
export const listHref = (section: PageName, parameters: AddressParameters = {}): string =>
  withParameters(section === 'overview' ? './' : section, parameters);

/** The address of a run. */
export const runHref = (id: string, parameters: AddressParameters = {}): string =>
  withParameters(pageLink('.', { page: 'run', id }), parameters);

/** The address of a node. */
export const nodeHref = (name: string): string => pageLink('.', { page: 'node', name });

/** The address of a problem. */
export const problemHref = (id: string): string => pageLink('.', { page: 'problem', id });

/** The address for what was typed into "Go to": a jid, a trace id, or a node's name or glob. */
export function hrefOfName(name: string): string {
  if (/^(?:\d{20}(?:_\d+)?|[\da-f]{32}|last)$/i.test(name)) return runHref(name);
  return isGlob(name) ? listHref('runs', { node: name }) : nodeHref(name);
}
