/** Cuts each list down to the states that a question asks about, so that one about a single state does little for a record. */
import { type ListReader, MAX_LISTS_IN_MEMORY } from '../tables/catalog.ts';

/** The wanted states of a list, in its order. */
export interface WantedList {
  rows: number[];
  identities: number[];
  /** Where each of them is in the whole list. */
  positions: number[];
  /** For each position of the whole list: its index among the wanted states, or -1. */
  indexes: Int32Array;
}

export interface WantedLists {
  of(id: number): WantedList;
  isWanted(state: number): boolean;
}

/** Remembers the lists, as `listOf` does. */
export function wantedLists(listOf: ListReader, isWanted: (state: number) => boolean): WantedLists {
  const lists = new Map<number, WantedList>();
  const read = (id: number): WantedList => {
    const { rows, identities } = listOf(id);
    const positions = identities.map((_state, position) => position).filter((at) => isWanted(identities[at]!));
    const indexes = new Int32Array(identities.length).fill(-1);
    positions.forEach((position, index) => (indexes[position] = index));
    const pick = (all: readonly number[]): number[] => positions.map((position) => all[position]!);
    return { rows: pick(rows), identities: pick(identities), positions, indexes };
  };
  const of = (id: number): WantedList => {
    const known = lists.get(id);
    if (known) return known;
    if (lists.size >= MAX_LISTS_IN_MEMORY) lists.clear();
    return lists.set(id, read(id)).get(id)!;
  };
  return { of, isWanted };
}
