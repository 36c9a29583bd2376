/**
 * Keeps the problems of plain jobs and of orchestrations' own steps. They have no state runs, so each attempt has a row
 * from which the episodes can be worked out again when an older one arrives.
 */
import type { Attempt } from '../../progress/run-problems.ts';
import type { Micros } from '../../salt/clock.ts';
import { isStopped } from '../../salt/verdict.ts';
import type { PlainReturn } from '../../trees/job-results.ts';
import { jobKey } from '../../trees/problem-ids.ts';
import type { JobInRun } from '../../trees/state-run.ts';
import type { Sql } from '../sql.ts';
import { DAY } from '../tables/blocks.ts';
import { saveContext } from '../tables/contexts.ts';
import { ProblemCatalog } from './catalog.ts';
import { Episodes } from './episodes.ts';
import { OPEN, type Beginning } from './schema.ts';
import { MovedSets } from './status.ts';

/** An attempt, with the job that it was. */
export interface JobAttempt extends Attempt {
  job: JobInRun;
  master: string;
  imported?: boolean;
  /** It cannot have been met before. */
  live?: boolean;
  /** It is a schedule's newest success. Those are many, so only one that ends a problem is kept. */
  isRoutine?: boolean;
}

type Row = [time: Micros, failed: number[], passed: string[] | null, origin: Beginning];
const OF_PLACE = 'history_attempts WHERE scope = ?1 AND node = ?2';

function attemptOfReturn(returned: PlainReturn): JobAttempt | undefined {
  const { job, master, node, verdict, imported, live, schedule, subject = schedule } = returned;
  const [key, isSuccess] = [jobKey(returned), verdict.result === 'success'];
  if (key === undefined || !(isSuccess || verdict.result === 'failure') || isStopped(verdict)) return undefined;
  const attempt = { scope: key, node, time: Math.round(returned.time), job, master, imported, live };
  if (isSuccess) return { ...attempt, failures: [], isRoutine: live && schedule !== undefined };
  return { ...attempt, failures: [{ key, kind: 'job', function: returned.function, subject, verdict }], passed: [] };
}

/** Returns whether it is new. */
function insert(sql: Sql, catalog: ProblemCatalog, attempt: JobAttempt, storedAt: Micros): boolean {
  const { scope, node, time, job, master, failures, passed } = attempt;
  // A backfill or a copy can give the same return another time.
  const reach = attempt.live || failures.length === 0 ? 0 : DAY;
  const same = `SELECT 1 FROM ${OF_PLACE} AND time BETWEEN ?3 - ?4 AND ?3 + ?4 AND (time = ?3 OR origin ->> 0 = ?5)`;
  if (sql.value(same, [scope, node, time, reach, job.jid])) return false;
  const found = failures.map((each) => catalog.find(each.key, each.verdict.reason ?? '', node, time, () => each));
  const failed = [...new Set(found)].sort((a, b) => a - b);
  const origin: Beginning = [job.jid, job.run, job.user ?? null, master, attempt.imported === true];
  if (failed.length > 0)
    catalog.count(failed, time, saveContext(sql, job, { master, call: null, saltenv: null }, time));
  sql.run('INSERT INTO history_attempts VALUES (?, ?, ?, ?, ?, ?, ?)', [
    ...[scope, node, time, JSON.stringify(failed), passed ? JSON.stringify(passed) : null],
    ...[failed.length > 0 ? JSON.stringify(origin) : null, storedAt],
  ]);
  return true;
}

/** What some new attempts of one scope and node have in common. */
interface Place {
  scope: string;
  node: string;
  from: Micros;
  isLive: boolean;
  hasFailed: boolean;
}

function replay(sql: Sql, catalog: ProblemCatalog, { scope, node, from, hasFailed }: Place): Episodes {
  const episodes = new Episodes(sql, node, scope, from);
  if (episodes.isEmpty && !hasFailed) return episodes;
  for (const episode of episodes.open.filter(({ last }) => last >= from)) {
    const select = `SELECT time FROM ${OF_PLACE} AND time < ?3 AND ?4 IN (SELECT value FROM json_each(failed))
      ORDER BY time DESC LIMIT 1`;
    episode.last = sql.value<Micros>(select, [scope, node, from, episode.problems[0]!]) ?? episode.since;
  }
  const columns = 'json_array(time, json(failed), json(passed), json(origin))';
  const rows = sql.collect<Row>(columns, `${OF_PLACE} AND time >= ?3`, [scope, node, from]);
  for (const [time, failed, passed, origin] of rows.sort((a, b) => a[0] - b[0]))
    episodes.add({
      time,
      failed,
      ends: (problem) => passed?.includes(catalog.keyOf(problem)) ?? true,
      origin: () => origin,
    });
  const removedAt = sql.value<Micros>('SELECT removed_at FROM history_nodes WHERE name = ?', [node]);
  if (removedAt !== undefined) episodes.endAll(removedAt);
  return episodes;
}

/** Adds attempts in any order. One that is met again changes nothing. */
export function addAttempts(sql: Sql, attempts: readonly JobAttempt[], storedAt: Micros): void {
  const [catalog, moved] = [new ProblemCatalog(sql), new MovedSets()];
  const places = new Map<string, Place>();
  const isOpen = `SELECT 1 FROM history_episodes WHERE node = ? AND scope = ? AND ended = ${OPEN}`;
  const mayBeOpen = ({ scope, node }: Attempt): boolean =>
    catalog.known(scope).size > 0 && (places.has(`${scope} ${node}`) || sql.value(isOpen, [node, scope]) === 1);
  for (const attempt of attempts) {
    const { scope, node, time, imported } = attempt;
    if ((attempt.isRoutine && !mayBeOpen(attempt)) || !insert(sql, catalog, attempt, storedAt)) continue;
    const place = places.get(`${scope} ${node}`) ?? { scope, node, from: time, isLive: false, hasFailed: false };
    places.set(`${scope} ${node}`, place);
    place.from = Math.min(place.from, time);
    place.isLive ||= !imported;
    place.hasFailed ||= attempt.failures.length > 0;
  }
  for (const place of places.values()) {
    if (place.node === '' || catalog.known(place.scope).size > 0)
      replay(sql, catalog, place).save(moved, storedAt, place.isLive);
  }
  catalog.save();
  moved.save(sql);
}

export function addPlainAttempts(sql: Sql, returns: readonly PlainReturn[], storedAt: Micros): void {
  addAttempts(
    sql,
    returns.flatMap((returned) => attemptOfReturn(returned) ?? []),
    storedAt,
  );
}
