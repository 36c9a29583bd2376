/** The question `jobs`. It walks the jobs of the matching calls, nodes or runs, whichever are fewest. */
import { noted } from '../../contract/codes.ts';
import type { JobRow, JobsAnswer } from '../../contract/jobs.ts';
import { globMatcher, isGlob } from '../../contract/matching.ts';
import { checkDeadline, type JobsQuery } from '../../contract/queries.ts';
import { compareKeys, Page } from '../paging.ts';
import { inList, listParameter, selectJobs } from '../selection.ts';
import type { Sql } from '../sql.ts';
import { type FoundJob, jobMatcher, type OpenJobs, jobRow, wantedGroup } from './rows.ts';
import { LONG_JOB_MILLIS } from './schema.ts';
import {
  findJobRecord,
  idsIn,
  type JobRecord,
  type Ranges,
  readRanges,
  readText,
  type StoredCall,
  type StoredGroup,
} from './stored.ts';

/** Counting stops here: a filter with more matches is not rare. */
const MAX_COUNTED = 20_000;
const FEW_SETS = 2000;
const MAX_AT_ONCE = 5000;
const NARROW_BY = 'a shorter window ("from", "to"), "node" or "function"';

type Key = [started: number, jid: string];
type Walked = Omit<JobRecord, 'times'>;

const WALKED = `json_object('jid', (SELECT jid FROM history_jobs j WHERE j.id = r.id),
  ${['id', 'started', 'lasted', 'call', 'result', 'nodes', 'groups', 'run'].map((name) => `'${name}', ${name}`).join()})`;

const textsOf = <T>(sql: Sql, kind: string): [number, T][] =>
  sql.collect('json_array(id, json(text))', 'job_texts WHERE kind = ?', [kind]);

function selectCalls(sql: Sql, query: JobsQuery): Map<number, StoredCall> {
  const matches = jobMatcher(query);
  return new Map(textsOf<StoredCall>(sql, 'call').filter(([, call]) => matches(call)));
}

/** The wanted nodes, and the values of the column `nodes` that have any of them. */
function selectNodeSets(sql: Sql, globs: readonly string[]): { sets: number[]; countIn: (ranges: Ranges) => number } {
  const matches = globMatcher(globs);
  const names = globs.some(isGlob) ? '' : 'WHERE name IN (SELECT value FROM json_each(:globs))';
  const ids = sql
    .collect<[number, string]>('json_array(id, name)', `job_node_names ${names}`, { globs: listParameter(globs) })
    .flatMap(([id, name]) => (matches(name) ? id : []));
  // How many of them there are up to each id.
  const upTo = new Uint32Array(ids.reduce((most, id) => Math.max(most, id), 0) + 1);
  for (const id of ids) upTo[id] = 1;
  for (let id = 1; id < upTo.length; id++) upTo[id]! += upTo[id - 1]!;
  const between = (first: number, last: number): number => (upTo[last] ?? ids.length) - (upTo[first - 1] ?? ids.length);
  const countIn = (ranges: Ranges): number =>
    ranges.reduce<number>((sum, each) => sum + (typeof each === 'number' ? between(each, each) : between(...each)), 0);
  const sets = ids.length > 0 ? textsOf<Ranges>(sql, 'nodes').filter(([, ranges]) => countIn(ranges) > 0) : [];
  return { sets: [...ids.map((id) => -id), ...sets.map(([id]) => id)], countIn };
}

/** The stored jobs that match, by start and then jid, both descending. */
export function* walkJobs(sql: Sql, query: JobsQuery, deadline = Infinity): Generator<FoundJob & { record: Walked }> {
  const { from = 0, to = Number.MAX_SAFE_INTEGER } = query;
  const calls = selectCalls(sql, query);
  const nodes = query.node?.length ? selectNodeSets(sql, query.node) : undefined;
  const longest = sql.value<number>(`SELECT max(lasted) FROM job_records WHERE lasted > ${LONG_JOB_MILLIS}`);
  const lists = {
    id: listParameter(selectJobs(sql, query)),
    call: listParameter([...calls.keys()]),
    nodes: listParameter(nodes?.sets),
  };
  const parameters = { ...lists, from, earliest: from - (longest ?? LONG_JOB_MILLIS), latest: to };
  const indexed = (column: string): string =>
    `job_records r WHERE ${column} IN (SELECT value FROM json_each(:${column})) AND started BETWEEN :earliest AND :latest`;
  const count = (column: string): number =>
    sql.value(`SELECT count(*) FROM (SELECT 1 FROM ${indexed(column)} LIMIT ${MAX_COUNTED})`, parameters)!;
  // Where both are common, a few nodes' jobs are still rare among those of a call.
  const isByNodes = nodes && count('nodes') - Number(nodes.sets.length < FEW_SETS) < count('call');
  const by = lists.id ? 'id' : isByNodes ? 'nodes' : 'call';
  const others = Object.keys(lists).flatMap((column) => (column === by ? [] : inList(column, column)));
  const matching = `${indexed(by)} AND started + lasted >= :from AND ${others.join(' AND ')}`;

  const inSets = new Map<number, number>();
  const groupOf = (record: Walked, { countIn }: NonNullable<typeof nodes>): StoredGroup | undefined => {
    const [largest, ...listed] = readText<StoredGroup[]>(sql, record.groups);
    if (!inSets.has(record.nodes)) inSets.set(record.nodes, countIn(readRanges(sql, record.nodes)));
    const counts = listed.map((group) => countIn(group.nodes!));
    const hasRest = inSets.get(record.nodes)! > counts.reduce((sum, each) => sum + each, 0);
    return wantedGroup(query, [...listed.filter((_, at) => counts[at]), ...(hasRest ? [largest!] : [])]);
  };
  const groups = new Map<string, StoredGroup | undefined>();
  for (let limit = Math.min((query.limit ?? 100) + 1, MAX_AT_ONCE); ; limit = Math.min(limit * 4, MAX_AT_ONCE)) {
    checkDeadline(deadline, NARROW_BY);
    // The indexes do not have the jid. So first find how far back some jobs reach, and then sort those up to there.
    const earliest = sql.value<number>(
      `SELECT min(started) FROM (SELECT started FROM ${matching} ORDER BY started DESC LIMIT :limit)`,
      { ...parameters, limit },
    );
    if (earliest === undefined) return;
    const records = sql.collect<Walked>(WALKED, matching, { ...parameters, earliest });
    for (const record of records.sort((a, b) => compareKeys([b.started, b.jid], [a.started, a.jid]))) {
      const key = `${record.nodes} ${record.groups}`;
      if (nodes && !groups.has(key)) groups.set(key, groupOf(record, nodes));
      const group = groups.get(key);
      if (!nodes || group) yield { ...record, call: calls.get(record.call)!, group, record };
    }
    parameters.latest = earliest - 1;
  }
}

function coverageOfJobs(sql: Sql, query: JobsQuery, open: OpenJobs): Pick<JobsAnswer, 'keptSince' | 'notes' | 'note'> {
  const oldest = sql.value<number>(
    "SELECT min((SELECT min(started) FROM job_records WHERE call = t.id)) FROM job_texts t WHERE kind = 'call'",
  );
  const keptSince = oldest === undefined ? null : open.rows.reduce((least, { time }) => Math.min(least, time), oldest);
  if (keptSince === null || (query.from ?? query.to ?? Infinity) >= keptSince) return { keptSince, ...noted() };
  const text = `The window reaches past what is kept: the oldest job began at ${new Date(keptSince).toISOString()}.`;
  return { keptSince, ...noted({ code: 'before_history', text }) };
}

export function findJobs(sql: Sql, query: JobsQuery, open: OpenJobs, deadline: number): JobsAnswer {
  const page = new Page<Key>('jobs', [0, ''], query);
  const { after } = page;
  const keyOf = ({ time, jid }: JobRow): Key => [time, jid];
  const isOnPage = (key: Key): boolean => !after || compareKeys(key, after) < 0;
  const [openJids, stored] = [new Set(open.jids), [] as JobRow[]];
  const to = after ? Math.min(after[0], query.to ?? Infinity) : query.to;
  for (const job of walkJobs(sql, { ...query, to }, deadline)) {
    const { jid, started, result, nodes } = job.record;
    if (openJids.has(jid) || !isOnPage([started, jid])) continue;
    const only = nodes < 0 ? sql.value<string>('SELECT name FROM job_node_names WHERE id = ?', [-nodes]) : undefined;
    if (stored.push(jobRow(job, readText(sql, result), only, query)) > page.limit) break;
  }
  // A batch can close before its ping does.
  const isOwn = ({ jid }: JobRow): boolean => (findJobRecord(sql, jid)?.jid ?? jid) === jid;
  const all = [...open.rows.filter((row) => isOnPage(keyOf(row)) && isOwn(row)), ...stored];
  const { rows, next } = page.take(
    all.sort((a, b) => compareKeys(keyOf(b), keyOf(a))),
    keyOf,
  );
  return { jobs: rows, next, ...coverageOfJobs(sql, query, open) };
}

/** How many stored jobs of each call started in the window. */
export function countJobs(sql: Sql, query: JobsQuery, deadline = Infinity): { call: StoredCall; count: number }[] {
  const { from = 0, to = Number.MAX_SAFE_INTEGER } = query;
  const counts = new Map<StoredCall, number>();
  if (query.node?.length || query.run?.length) {
    for (const { call, started } of walkJobs(sql, query, deadline))
      if (started >= from) counts.set(call, (counts.get(call) ?? 0) + 1);
  } else {
    const count = 'SELECT count(*) FROM job_records WHERE call = ? AND started BETWEEN ? AND ?';
    for (const [id, call] of selectCalls(sql, query)) counts.set(call, sql.value(count, [id, from, to])!);
  }
  return [...counts].flatMap(([call, count]) => (count > 0 ? { call, count } : []));
}

/** The nodes of the stored jobs that match by their calls and runs. */
export function nodesOfJobs(sql: Sql, query: JobsQuery): string[] {
  const lists = { id: listParameter(selectJobs(sql, query)), call: listParameter([...selectCalls(sql, query).keys()]) };
  const by = lists.id ? 'id' : 'call';
  const matching = `job_records WHERE ${by} IN (SELECT value FROM json_each(:${by})) AND ${inList('call', 'call')}`;
  const ids = new Set<number>();
  for (const set of sql.collect<number>('DISTINCT nodes', matching, lists))
    for (const id of idsIn(readRanges(sql, set))) ids.add(id);
  return sql.collect('name', 'json_each(?) CROSS JOIN job_node_names n ON n.id = value', [JSON.stringify([...ids])]);
}
