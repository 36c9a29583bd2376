/** The question `states`: which states are slow, flaky or always changing. */
import { recordsByHour } from './blocks.ts';
import { listReader, readStates } from './catalog.ts';
import { DayCounter } from './day-counter.ts';
import { MILLIS_OF_CODE, UNTIMED } from './durations.ts';
import { Histograms } from './histograms.ts';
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

export function findStates(sql: Sql, query: StatesQuery, deadline: number): StatesAnswer {
  const { sort = STATE_SORTS[0] } = query;
  checkOneOf('sort', sort, STATE_SORTS);
  const page = new Page<Key>(`states sorted by ${sort}`, [0, '', '', 0, 0], query);
  const window = selectWindow(query);
  const lastStateRun = page.after?.[4] ?? lastStateRunId(sql);
  const [isNode, isContext] = [allowsNodes(selectNodes(sql, query)), allows(selectContexts(sql, query))];
  const states = selectStates(sql, query);
  const [isState, statesOf] = [allows(states), listReader(sql)];
  const isWanted = (record: StateRunRecord): boolean =>
    record.id <= lastStateRun && isNode(record.node) && isContext(record.context);

  const [tally, histograms] = [new Tally(statesOf, isState), new Histograms(statesOf, isState)];
  const counter = new DayCounter(sql, window, histograms, isWanted);
  for (const { start, records } of states?.length === 0 ? [] : recordsByHour(sql, window)) {
    checkDeadline(deadline);
    for (const record of counter.addHour(start, records)) tally.add(record);
  }

  const found = tally.finish();
  const texts = readStates(
    sql,
    found.map(({ state }) => state),
  );
  const { rows, next } = page.sortAndTake(
    found.map((counted) => {
      const { sls = null, id: state, function: fun, name } = texts.get(counted.state)!;
      const row = { sls, state, function: fun, name, ...figuresOf(counted, histograms.of(counted.state)) };
      return { row, key: [-(row[sort] ?? -1), sls ?? '', state, counted.state, lastStateRun] };
    }),
  );
  return { states: rows, next, ...coverage(sql, query) };
}
