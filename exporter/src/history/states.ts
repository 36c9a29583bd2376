/** The question `states`: which states are slow, flaky or always changing. */
import { recordsByHour } from './blocks.ts';
import { listReader, readStates } from './catalog.ts';
import { MILLIS_OF_CODE, UNTIMED } from './durations.ts';
import { Page } from './paging.ts';
import { checkDeadline, checkOneOf, STATE_SORTS, type StatesQuery } from './queries.ts';
import type { StateRunRecord } from './records.ts';
import { coverage } from './retention.ts';
import { selectContexts, selectNodes, selectStates, selectWindow } from './selection.ts';
import type { Sql } from './sql.ts';
import { lastStateRunId } from './state-runs.ts';
import { type StateTally, Tally } from './tally.ts';
import type { StatesAnswer, StateStatistics } from './views.ts';

/** New state runs would change the order, so later pages count only those that the first page did. */
type Key = [negatedValue: number, sls: string, state: string, id: number, lastStateRun: number];

type Figures = Omit<StateStatistics, 'sls' | 'state' | 'function' | 'name'>;

const seconds = (millis: number): number => Math.round(millis) / 1000;

function figuresOf({ nodes, changes, failures, flakyNodes }: StateTally, counts: Int32Array): Figures {
  let [timed, total] = [0, 0];
  for (let code = 0; code < UNTIMED; code++) {
    timed += counts[code]!;
    total += counts[code]! * MILLIS_OF_CODE[code]!;
  }
  const millisAt = (rank: number): number => {
    let code = 0;
    for (let seen = counts[0]!; seen <= rank; seen += counts[code]!) code++;
    return MILLIS_OF_CODE[code]!;
  };
  const middle = (timed - 1) / 2;
  return {
    nodes,
    results: timed + counts[UNTIMED]!,
    changes,
    failures,
    flakyNodes,
    totalSeconds: seconds(total),
    medianSeconds: timed > 0 ? seconds((millisAt(Math.floor(middle)) + millisAt(Math.ceil(middle))) / 2) : null,
    maxSeconds: timed > 0 ? seconds(millisAt(timed - 1)) : null,
  };
}

function allows(ids: readonly number[] | undefined): (id: number) => boolean {
  const set = new Set(ids);
  return (id) => !ids || set.has(id);
}

export function findStates(sql: Sql, query: StatesQuery, deadline: number): StatesAnswer {
  const { sort = STATE_SORTS[0] } = query;
  checkOneOf('sort', sort, STATE_SORTS);
  const page = new Page<Key>(`states sorted by ${sort}`, [0, '', '', 0, 0], query);
  const window = selectWindow(query);
  const lastStateRun = page.after?.[4] ?? lastStateRunId(sql);
  const [isNode, isContext] = [allows(selectNodes(sql, query)), allows(selectContexts(sql, query))];
  const isState = allows(selectStates(sql, query));
  const statesOf = listReader(sql);
  const listsWanted = new Map<number, boolean>();
  const isList = (list: number): boolean =>
    listsWanted.get(list) ?? listsWanted.set(list, statesOf(list).some(isState)).get(list)!;
  const isWanted = (record: StateRunRecord): boolean =>
    !record.dry && record.id <= lastStateRun && isNode(record.node) && isContext(record.context) && isList(record.list);

  const tally = new Tally(statesOf, isState);
  for (const records of recordsByHour(sql, window, isWanted)) {
    checkDeadline(deadline);
    for (const record of records) tally.add(record);
  }

  const found = tally.finish();
  const texts = readStates(
    sql,
    found.map(({ tally }) => tally.state),
  );
  const { rows, next } = page.sortAndTake(
    found.map(({ tally, counts }) => {
      const { sls = null, id: state, function: fun, name } = texts.get(tally.state)!;
      const row = { sls, state, function: fun, name, ...figuresOf(tally, counts) };
      return { row, key: [-(row[sort] ?? -1), sls ?? '', state, tally.state, lastStateRun] };
    }),
  );
  return { states: rows, next, ...coverage(sql, query) };
}
