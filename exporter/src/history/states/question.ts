/** The question `states`: which states are slow, flaky or always changing. */
import { DAY, dayOf, recordsByHour } from '../tables/blocks.ts';
import { listReader, readStates } from '../tables/catalog.ts';
import { TallyByNode } from './by-node.ts';
import { DayCounter } from './day-counter.ts';
import { type Counted, figuresOf } from './figures.ts';
import { Histograms } from './histograms.ts';
import { Page } from '../paging.ts';
import { checkDeadline, checkOneOf, STATE_GROUPS, STATE_SORTS, type StatesQuery } from '../../contract/queries.ts';
import type { StateRunRecord } from '../tables/records.ts';
import { coverage } from '../write/retention.ts';
import { selectContexts, selectNodes, selectStateRuns, selectStates, selectWindow } from '../selection.ts';
import type { Sql } from '../sql.ts';
import { lastStateRunId } from '../tables/state-runs.ts';
import { Tally } from './tally.ts';
import { type WantedLists, wantedLists } from './wanted-lists.ts';
import type { StatesAnswer, StateStatistics } from '../../contract/history.ts';

/** New state runs would change the order, so later pages count only those that the first page did. */
type Key = [negatedValue: number, sls: string, state: string, id: number, group: string, lastStateRun: number];

function allows(ids: readonly number[] | undefined): (id: number) => boolean {
  if (!ids) return () => true;
  const set = new Set(ids);
  return (id) => set.has(id);
}

/** As `allows`, for nodes. They are few and their ids small, and a record has another than the one before. */
function allowsNodes(ids: readonly number[] | undefined): (id: number) => boolean {
  if (!ids) return () => true;
  const flags = new Uint8Array(ids.reduce((most, id) => Math.max(most, id), 0) + 1);
  for (const id of ids) flags[id] = 1;
  return (id) => id < flags.length && flags[id] === 1;
}

/** What is to be counted. */
interface Scan {
  window: ReturnType<typeof selectWindow>;
  wanted: WantedLists;
  isWanted: (record: StateRunRecord) => boolean;
}

function countByNode(sql: Sql, { window, wanted, isWanted }: Scan, deadline: number): Counted[] {
  const byNode = new TallyByNode(wanted);
  for (const { records } of recordsByHour(sql, window)) {
    checkDeadline(deadline);
    byNode.addAll(records, isWanted);
  }
  return byNode.finish();
}

function countOverNodes(sql: Sql, { window, wanted, isWanted }: Scan, byDay: boolean, deadline: number): Counted[] {
  const [tallies, counted] = [new Tally(wanted), [] as Counted[]];
  let open: { group: number; histograms: Histograms; counter: DayCounter } | undefined;
  const finish = (): void => {
    for (const tally of tallies.finish()) {
      const { state, row } = tally;
      counted.push({ state, row, group: open!.group, figures: figuresOf(tally, open!.histograms.of(state)) });
    }
  };
  for (const { start, records } of recordsByHour(sql, window)) {
    checkDeadline(deadline);
    const group = byDay ? dayOf(start) : 0;
    if (open?.group !== group) {
      finish();
      const histograms = new Histograms(wanted);
      open = { group, histograms, counter: new DayCounter(sql, window, histograms, isWanted) };
    }
    open.counter.addHour(start, records, tallies);
  }
  finish();
  return counted;
}

/** Counts the state runs up to an id. */
function count(sql: Sql, query: StatesQuery, lastStateRun: number, deadline: number): Counted[] {
  const [asked, inRuns] = [selectWindow(query), selectStateRuns(sql, query)];
  const window = { from: Math.max(asked.from, inRuns?.from ?? 0), to: Math.min(asked.to, inRuns?.to ?? Infinity) };
  const isInRuns = allows(inRuns?.ids);
  const [isNode, isContext] = [allowsNodes(selectNodes(sql, query)), allows(selectContexts(sql, query))];
  const states = selectStates(sql, query, 'identity');
  if (states?.length === 0) return [];
  const wanted = wantedLists(listReader(sql), allows(states));
  const isWanted = (record: StateRunRecord): boolean =>
    record.id <= lastStateRun && isNode(record.node) && isContext(record.context) && isInRuns(record.id);
  const scan = { window, wanted, isWanted };
  return query.by === 'node'
    ? countByNode(sql, scan, deadline)
    : countOverNodes(sql, scan, query.by === 'day', deadline);
}

export function findStates(sql: Sql, query: StatesQuery, deadline: number): StatesAnswer {
  const { sort = STATE_SORTS[0], by } = query;
  checkOneOf('sort', sort, STATE_SORTS);
  if (by !== undefined) checkOneOf('by', by, STATE_GROUPS);
  const page = new Page<Key>(`states${by ? ` of each ${by}` : ''} sorted by ${sort}`, [0, '', '', 0, '', 0], query);
  const lastStateRun = page.after?.[5] ?? lastStateRunId(sql);
  const nodes = new Map(by === 'node' ? sql.collect<[number, string]>('json_array(id, name)', 'history_nodes') : []);
  const found = count(sql, query, lastStateRun, deadline);
  const texts = readStates(sql, [...new Set(found.map(({ row }) => row))]);
  const placeOf = (group: number): Pick<StateStatistics, 'node' | 'day'> =>
    by === 'node' ? { node: nodes.get(group)! } : by === 'day' ? { day: (group * DAY) / 1000 } : {};
  const { rows, next } = page.sortAndTake(
    found.map((row) => {
      const { sls = '', id } = texts.get(row.row)!;
      const { node, day = '' } = placeOf(row.group);
      return { row, key: [-(row.figures[sort] ?? -1), sls, id, row.state, String(node ?? day), lastStateRun] };
    }),
  );
  const states = rows.map(({ row, group, figures }) => {
    const { sls = null, id: state, function: fun, name } = texts.get(row)!;
    return { sls, state, function: fun, name, ...placeOf(group), ...figures };
  });
  return { states, next, ...coverage(sql, query) };
}
