/** The data folder: `FORMAT` says which version wrote it, and is read before anything else in it is touched. */
import { randomBytes, randomUUID } from 'node:crypto';
import { access, constants, mkdir, readdir, readFile, rename, rm, stat, statfs, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { Failure } from '../failure.ts';

/** The version of what is stored. A change to the keys or the records needs a new one, and a migration. */
export const FORMAT_VERSION = 1;

const FORMAT_FILE = 'FORMAT';
const DATABASE_FOLDER = 'db';
const LEVELDB_FILE = /^(?:\d{6,}\.(?:log|ldb|sst|dbtmp)|MANIFEST-\d+|CURRENT|LOG|LOG\.old)$/;
/** LevelDB needs free space to delete anything, so on a full disk this file is removed first. */
const RESERVE_FILE = 'reserve';
const RESERVE_BYTES = 8 * 1024 * 1024;

interface Format {
  format: number;
  /** Identifies this exporter, for as long as the folder lasts. */
  owner: string;
}

/** Turns a file system error into a message with a fix. */
export function unusable(path: string, error: unknown): Failure {
  const { code, message } = error as NodeJS.ErrnoException;
  const fix =
    code === 'ENOSPC' || /no space left/i.test(message)
      ? 'Free some space on its disk, or give another --data-dir.'
      : 'Give --data-dir a folder that this user may write to.';
  return new Failure(`cannot use the data folder ${path}: ${message}`, fix);
}

async function readFormat(path: string): Promise<Format | undefined> {
  const file = join(path, FORMAT_FILE);
  let found: Partial<Format> | null;
  try {
    found = JSON.parse(await readFile(file, 'utf8')) as typeof found;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    if (!(error instanceof SyntaxError)) throw unusable(path, error);
    found = null;
  }
  if (Number(found?.format) > FORMAT_VERSION) {
    throw new Failure(
      `${path} has data of format ${found?.format}, from a newer Saltscope; this one knows format ${FORMAT_VERSION}`,
      'Upgrade Saltscope, or give another --data-dir. The folder has not been touched.',
    );
  }
  if (found?.format === FORMAT_VERSION && typeof found.owner === 'string') return found as Format;
  throw new Failure(`${file} is not Saltscope's`, 'Give another --data-dir. The folder has not been touched.');
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}

/** The size of Saltscope's own files. Other files in the folder do not count, since we cannot delete them. */
async function sizeOf(path: string): Promise<number> {
  const names = (await readdir(join(path, DATABASE_FOLDER)).catch(unlessMissing)) ?? [];
  const database = names.filter((name) => LEVELDB_FILE.test(name)).map((name) => join(DATABASE_FOLDER, name));
  // A compaction deletes files while they are counted.
  const sizes = await Promise.all(
    [FORMAT_FILE, RESERVE_FILE, ...database].map((file) => stat(join(path, file)).catch(unlessMissing)),
  );
  return sizes.reduce((sum, stats) => sum + (stats?.isFile() ? stats.size : 0), 0);
}

async function freeBytesAt(path: string): Promise<number> {
  const { bavail, bsize } = await statfs(path);
  return bavail * bsize;
}

/** What a data folder holds, without changing it. Throws `Failure` if this user's exporter could not use it. */
export async function inspectDataDir(path: string): Promise<{ format?: number; bytes: number; freeBytes: number }> {
  const format = (await readFormat(path))?.format;
  let nearest = resolve(path);
  while (!(await stat(nearest).catch(() => undefined))) nearest = dirname(nearest);
  try {
    await access(nearest, constants.W_OK | constants.X_OK);
    return { format, bytes: await sizeOf(path), freeBytes: await freeBytesAt(nearest) };
  } catch (error) {
    throw unusable(path, error);
  }
}

/** A data folder whose format is known. */
export class DataFolder {
  readonly path: string;
  readonly databasePath: string;
  readonly owner: string;

  private constructor(path: string, owner: string) {
    this.path = path;
    this.databasePath = join(path, DATABASE_FOLDER);
    this.owner = owner;
  }

  /** Opens the folder, or makes it. Throws `Failure`. */
  static async open(path: string): Promise<DataFolder> {
    const known = await readFormat(path);
    if (known) return new DataFolder(path, known.owner);
    if (await stat(join(path, DATABASE_FOLDER)).catch(() => undefined)) {
      const fix = 'Give another --data-dir. The folder has not been touched.';
      throw new Failure(`${path} has a folder "${DATABASE_FOLDER}" that is not Saltscope's`, fix);
    }
    const format: Format = { format: FORMAT_VERSION, owner: randomUUID() };
    const draft = join(path, `${FORMAT_FILE}.${process.pid}`);
    try {
      await mkdir(path, { recursive: true, mode: 0o700 });
      await writeFile(draft, `${JSON.stringify(format)}\n`, { flush: true });
      await rename(draft, join(path, FORMAT_FILE));
    } catch (error) {
      await rm(draft, { force: true }).catch(() => undefined);
      throw unusable(path, error);
    }
    return new DataFolder(path, format.owner);
  }

  /** The size of Saltscope's files in it, in bytes. */
  size(): Promise<number> {
    return sizeOf(this.path);
  }

  /** Whether the disk has too little room to spare any. */
  async isDiskFull(): Promise<boolean> {
    return (await freeBytesAt(this.path)) <= 2 * RESERVE_BYTES;
  }

  /** Reserves space for when the disk fills up. Returns whether the reserve exists. */
  async keepReserve(): Promise<boolean> {
    const file = join(this.path, RESERVE_FILE);
    if ((await stat(file).catch(() => undefined))?.size === RESERVE_BYTES) return true;
    if (await this.isDiskFull()) return false;
    // Zeros would take no room on a file system that compresses.
    await writeFile(file, randomBytes(RESERVE_BYTES));
    return true;
  }

  releaseReserve(): Promise<void> {
    return rm(join(this.path, RESERVE_FILE), { force: true });
  }
}
