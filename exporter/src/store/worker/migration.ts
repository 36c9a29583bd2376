/**
 * Copies a folder of format 1, which is LevelDB, into SQLite. LevelDB is only read, and `FORMAT` changes last, so until
 * then the folder is whole in format 1. After a kill, the runs that were copied are not copied again.
 */
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { ClassicLevel } from 'classic-level';
import { Failure } from '../../failure.ts';
import { findingsWithDefaults } from '../../findings/findings.ts';
import { HistoryWriter } from '../../history/write/writer.ts';
import { viewOf } from '../../progress/live-runs.ts';
import { type WriteBatch, emptyBatch, OPEN_IN_FORMAT_1, RECORD_TABLES, type RecordTable } from '../batch.ts';
import { damaged, DATABASE_FILES, FILES, isNoSpace, openFailure, readFormat, writeFormat } from '../format.ts';
import { TABLES_WITH_CALLS, withPrivateDigests } from '../records/format-3.ts';
import { PAST_RUN } from '../records/past-run.ts';
import { packRun } from '../runs/packed-run.ts';
import { runIdOf } from '../runs/stored-run.ts';
import { addJobs } from '../../history/jobs/write.ts';
import { jobResultsOf } from '../../trees/job-results.ts';
import { addRuns } from '../runs/write.ts';
import { type Sql, isStorageError } from '../../history/sql.ts';
import { inUse, lockFolder, openForWriting } from './open.ts';
import { Writer } from './writer.ts';

type Level = ClassicLevel<string, string>;

/** Where the records go whose keys begin so. */
const TABLES: Record<string, RecordTable> = {
  'job/': 'open_jobs',
  'nodes/': 'open_nodes',
  'scope/': 'orchestration_jids',
  'closed/': 'closed_jobs',
  'upcoming/': 'upcoming_jobs',
  'baseline/': 'baselines',
  'note/': 'saved_values',
};
/** About how much JSON goes into one transaction. */
const CHARS_PER_WRITE = 1_000_000;

/** What a migration has done. */
export interface Migrated {
  runs: number;
  /** The keys of the records that could not be read, and were set aside. */
  damaged: string[];
}

class Stopped extends Error {}

const under = (prefix: string): { gte: string; lt: string } => ({ gte: prefix, lt: `${prefix}\u{10ffff}` });

function setAside(sql: Sql, key: string, text: string | undefined, found = Date.now()): void {
  sql.run('INSERT INTO damaged_records VALUES (NULL, ?, ?, ?)', [found, key, Buffer.from(text ?? '')]);
}

/** A record, or nothing if LevelDB finds it damaged. */
const readRecord = (level: Level, key: string): Promise<string | undefined> =>
  level.get(key).catch((error: Error & { code?: string }) => {
    if (error.code !== 'LEVEL_CORRUPTION') throw error;
    return undefined;
  });

async function copyRuns(level: Level, sql: Sql, stop: Int32Array): Promise<Migrated> {
  // Each key is history/KIND/CLOSED/JID. A run that closed twice has two, of which the later counts.
  const listed = (await level.keys(under('history/')).all())
    .map((key) => key.split('/'))
    .map(([, , closed, ...jid]) => [jid.join('/'), Number(closed)] as const);
  const runs = [...new Map(listed.sort((a, b) => a[1] - b[1]))];
  const history = new HistoryWriter(sql);
  const migrated: Migrated = { runs: runs.length, damaged: [] };
  const copy = ([key, text]: [string, string | undefined]): void => {
    try {
      sql.savepoint(() => {
        const run = PAST_RUN.decode(JSON.parse(text!));
        history.importRun(run.trace, run.closedAt);
        addJobs(sql, jobResultsOf(run.trace, true), run.closedAt);
        const findings = findingsWithDefaults(run.trace, run.findings);
        addRuns(sql, [packRun({ ...viewOf(run.trace), findings, closedAt: run.closedAt }, (part) => part)]);
      });
    } catch (error) {
      if (sql.isDiskFault(error)) throw error;
      setAside(sql, key, text);
      migrated.runs--;
      migrated.damaged.push(key);
    }
  };
  const read: [string, string | undefined][] = [];
  let chars = 0;
  for (const [jid, closed] of runs) {
    if (sql.value('SELECT closed FROM run_records WHERE id = ?', [runIdOf(sql, jid) ?? null]) === closed) continue;
    const text = await readRecord(level, `run/${jid}`);
    read.push([`run/${jid}`, text]);
    if ((chars += text?.length ?? 0) < CHARS_PER_WRITE) continue;
    sql.write(() => read.splice(0).forEach(copy));
    chars = 0;
    if (Atomics.load(stop, 0) !== 0) throw new Stopped();
  }
  sql.write(() => read.forEach(copy));
  return migrated;
}

/** A batch that is damaged is copied as it is. The outbox sets it aside, and counts its spans, when it gets there. */
async function copyOutbox(level: Level, write: (batch: WriteBatch) => void): Promise<void> {
  let [batch, chars] = [emptyBatch(), 0];
  for (const key of await level.keys(under('outbox/')).all()) {
    const [position = 0, count = 0, priority = 0, since = 0] = key.split('/').slice(1).map(Number);
    const text = (await readRecord(level, key)) ?? '';
    batch.queued.set(position, { position, signal: 'traces', count, priority, since, body: Buffer.from(text) });
    if ((chars += text.length) < CHARS_PER_WRITE) continue;
    write(batch);
    [batch, chars] = [emptyBatch(), 0];
  }
  write(batch);
}

async function readRecords(level: Level): Promise<WriteBatch['records']> {
  const records: WriteBatch['records'] = new Map();
  for (const [prefix, table] of Object.entries(TABLES)) {
    const entries = await level.iterator(under(prefix)).all();
    const upgraded = TABLES_WITH_CALLS.includes(table) ? withPrivateDigests : String;
    records.set(table, new Map(entries.map(([key, text]) => [key.slice(prefix.length), upgraded(text)])));
  }
  const values = records.get('saved_values')!;
  const positions = Object.entries(JSON.parse(values.get('positions') ?? '{}') as Record<string, number>);
  records.set('source_positions', new Map(positions.map(([master, at]) => [master, JSON.stringify(at)])));
  values.delete('positions');
  values.set('unlinked-events', await level.get('loose'));
  values.set(OPEN_IN_FORMAT_1, JSON.stringify([...records.get('open_jobs')!.keys()]));
  return records;
}

async function copyAll(level: Level, sql: Sql, stop: Int32Array): Promise<Migrated> {
  // An older Saltscope may have used the folder since a migration was cut short, so all but the runs is copied anew.
  sql.write(() => [...RECORD_TABLES, 'outbox', 'damaged_records'].forEach((table) => sql.exec(`DELETE FROM ${table}`)));
  const migrated = await copyRuns(level, sql, stop);
  const writer = new Writer(sql);
  await copyOutbox(level, (batch) => writer.commit(batch, Date.now()));
  writer.commit({ ...emptyBatch(), records: await readRecords(level) }, Date.now());
  for await (const [key, text] of level.iterator(under('damaged/'))) {
    setAside(sql, key, JSON.parse(text) as string, Number(key.split('/')[1]));
  }
  writer.emptyLog();
  return migrated;
}

function failureOf(path: string, error: Error & { code?: string }): Failure {
  const cause = (error.cause ?? error) as typeof error;
  if (cause.code === 'LEVEL_LOCKED') return inUse(path);
  if (cause.code === 'LEVEL_CORRUPTION') return damaged(path, cause);
  if (!isNoSpace(cause) && !isStorageError(cause)) return openFailure(path, cause);
  return new Failure(
    `cannot migrate ${path} from format 1: ${cause.message}`,
    'Nothing is lost. Free about as much disk space as the folder takes, and start Saltscope again.',
  );
}

/** Migrates the folder, unless another exporter just has. It stops early once the shared `stop` is set. Throws `Failure`. */
export async function migrateFolder(path: string, stop: Int32Array): Promise<Migrated | 'stopped' | undefined> {
  lockFolder(path);
  const format = await readFormat(path);
  if (format?.format !== 1) return undefined;
  const { ClassicLevel } = await import('classic-level');
  let level: Level | undefined;
  try {
    await mkdir(join(path, FILES.levelDb), { recursive: true, mode: 0o700 });
    // Its lock keeps an older Saltscope out.
    level = new ClassicLevel(join(path, FILES.levelDb), { cacheSize: 2 * 1024 * 1024, maxOpenFiles: 100 });
    await level.open();
    await rm(join(path, FILES.reserve), { force: true });
    const migrated = await copyAll(level, openForWriting(path), stop);
    await writeFormat(path, format.owner);
    return migrated;
  } catch (error) {
    if (error instanceof Stopped) return 'stopped';
    // The unfinished copy must not keep the master's disk full.
    if ((await readFormat(path))?.format === 1) {
      for (const file of DATABASE_FILES) await rm(join(path, file), { force: true });
    }
    throw failureOf(path, error as Error);
  } finally {
    await level?.close();
  }
}
