/** A run's view state, to and from the parameters of its address. A value that is not valid is left at its default. */
import { OUTCOME_KINDS } from '../../../exporter/src/contract/outcome-kinds.ts';
import { type ViewState, zoomIn, zoomText } from '../../progress/model/view-state.ts';
import { LAYOUTS, SORT_LABELS, type NodeSortKey } from '../../progress/view-options.ts';
import type { AddressParameters } from './routes.ts';

/** The view that an address asks for. */
export function viewInAddress(parameters: URLSearchParams): ViewState {
  const text = (name: string): string | undefined => parameters.get(name) || undefined;
  const kinds = OUTCOME_KINDS.filter((kind) => parameters.getAll('status').includes(kind));
  const [, minus, key = ''] = /^(-?)(.*)$/.exec(text('sort') ?? '') ?? [];
  return {
    layout: LAYOUTS.find((layout) => layout === text('layout')),
    search: text('search'),
    kinds: kinds.length > 0 ? kinds : undefined,
    sort: Object.hasOwn(SORT_LABELS, key) ? { key: key as NodeSortKey, reversed: minus === '-' } : undefined,
    node: text('node'),
    master: text('master'),
    level: text('level') === 'low' ? 'low' : undefined,
    state: text('state'),
    zoom: zoomIn(text('zoom')),
    compare: text('compare') === 'true' || undefined,
  };
}

/** The parameters of a view. */
export function viewParameters(view: ViewState): AddressParameters {
  const { layout, search, kinds, sort, node, master, level, state, zoom, compare } = view;
  return {
    layout,
    compare: compare ? 'true' : undefined,
    status: kinds,
    search,
    sort: sort && `${sort.reversed ? '-' : ''}${sort.key}`,
    zoom: zoomText(zoom),
    node,
    master,
    level: level === 'low' ? level : undefined,
    state,
  } satisfies Record<Exclude<keyof ViewState, 'kinds'> | 'status', unknown>;
}

/** Typing on, zooming on and moving from node to node come in bursts, and each burst is one step for Back. */
export function continues(view: ViewState, change: ViewState): boolean {
  const goesOn = (name: keyof ViewState): boolean =>
    name === 'master' ||
    name === 'state' ||
    (['search', 'zoom', 'node'].includes(name) && Boolean(view[name]) && Boolean(change[name]));
  return (Object.keys(change) as (keyof ViewState)[]).every(goesOn);
}
