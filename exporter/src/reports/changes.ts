/** What a run changed. It comes from history, since a run itself keeps only a sample of its states. */
import { changeDetails } from '../contract/wording/changes.ts';
import type { ChangeRow, ChangesAnswer } from '../contract/history.ts';
import type { RunTimeline } from '../contract/timeline.ts';
import type { RunSummary } from '../contract/runs.ts';

/** The time of a return that Salt only gave inside a final return is an estimate. */
const SLACK_MILLIS = 60_000;
const ROWS_PER_PAGE = 10_000;
/** So few nodes are named in the question. Otherwise each of a fleet's scheduled highstates would read its neighbours'. */
const MAX_NODES_ASKED_FOR = 10;

/** A state with all that it changed. Its name is no part of it, since that often differs from node to node. */
export interface ChangedState extends Pick<ChangeRow, 'sls' | 'state' | 'function' | 'result'> {
  nodes: Set<string>;
  names: Set<string>;
  /** Such as "diff", or "openssl 3.0.1 → 3.0.2". */
  changed: Set<string>;
}

export interface RunChanges {
  /** In the order that they first ran. */
  states: ChangedState[];
  /** History has dropped state runs from the time of the run. */
  partial: boolean;
}

/** Asks history, here or at the exporter. */
export type AskChanges = (query: {
  from: number;
  to: number;
  orchestration: string[];
  node: string[] | undefined;
  limit: number;
  cursor: string | undefined;
}) => Promise<ChangesAnswer>;

/** The states that changed something in a run. Only one page of rows is in memory at a time. */
export async function changesOf(run: RunSummary, { latest, nodes }: RunTimeline, ask: AskChanges): Promise<RunChanges> {
  const from = Math.max(0, run.startTime - SLACK_MILLIS);
  const to = run.startTime + latest + SLACK_MILLIS;
  const node = run.kind === 'job' && nodes.length <= MAX_NODES_ASKED_FOR ? nodes.map((each) => each.node) : undefined;
  const query = { from, to, orchestration: [run.name], node, limit: ROWS_PER_PAGE };
  const states = new Map<string, ChangedState>();
  let page: ChangesAnswer | undefined;
  do {
    page = await ask({ ...query, cursor: page?.next ?? undefined });
    for (const row of page.changes.filter((each) => each.run === run.jid)) {
      const { sls, state, function: name, result } = row;
      const key = JSON.stringify([sls, state, name, result]);
      const own = states.get(key) ?? {
        ...{ sls, state, function: name, result },
        ...{ nodes: new Set<string>(), names: new Set<string>(), changed: new Set<string>() },
      };
      own.nodes.add(row.node);
      if (row.name !== null) own.names.add(row.name);
      // A failure shows its stderr, and that of a success is noise.
      const { stderr, ...values } = row.values;
      for (const each of changeDetails({ ...row, values })) own.changed.add(each);
      // Rows come newest first, so this leaves each state at the place of its oldest.
      states.delete(key);
      states.set(key, own);
    }
  } while (page.next !== null);
  // History also begins after the start of the first run that it saw, and only its note tells that from a removal.
  const partial = (page.keptSince ?? Infinity) > run.startTime && page.notes.some(({ code }) => code === 'removed');
  return { states: [...states.values()].reverse(), partial };
}
