/**
 * What a program did to a folder, as `strace` saw it, and from that what a disk could hold if the power went at any moment.
 *
 * A write is certain only once its file has been synced. Until then each of its sectors may or may not be there. Files
 * appear, move and go in order, as on a file system with a journal, but for certain only once a folder has been synced.
 */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { installSystemProgram } from '../lab/programs.ts';
import { makeTempDir } from '../lab/processes.ts';

const SECTOR = 512;
const CALLS = 'openat,write,pwrite64,ftruncate,fsync,fdatasync,rename,renameat,renameat2,unlink,unlinkat';
/** Writes that are not replayed. They are traced so that none goes unnoticed. */
const OTHER_WRITES = 'writev,pwritev,pwritev2,fallocate,copy_file_range';
/** SQLite rebuilds its index of the log, and the reserve holds no data. */
const DISPOSABLE = /(?:-shm|reserve)$/;

const unhex = (text) => Buffer.from(text.replaceAll('\\x', ''), 'hex');

function changed(bytes, { offset, data, size = Math.max(bytes.length, offset + data.length) }) {
  const result = size === bytes.length ? bytes : Buffer.concat([bytes], size);
  data?.copy(result, offset);
  return result;
}

function* sectorsOf(write) {
  if (!write.data) return yield write;
  for (let at = 0, end; at < write.data.length; at = end) {
    end = at + SECTOR - ((write.offset + at) % SECTOR);
    yield { offset: write.offset + at, data: write.data.subarray(at, end) };
  }
}

/** The calls that touched the folder, each with the time in milliseconds at which it ended. */
function* callsIn(log, folder) {
  for (const line of readFileSync(log, 'latin1').split('\n')) {
    const [, start, call, args, result, took] = /^\d+ +([\d.]+) (\w+)\((.*)\) = (\d+).* <([\d.]+)>$/.exec(line) ?? [];
    if (!call) continue;
    const texts = Array.from(args.matchAll(/"([^"]*)"/g), ([, text]) => text);
    const paths = /^\d+</.test(args) ? [/<([^>]*)>/.exec(args)[1]] : texts;
    const [name, newName] = paths.map((path) => relative(folder, String(unhex(path))));
    if (name.startsWith('..') || DISPOSABLE.test(name) || args.includes('AT_REMOVEDIR')) continue;
    if (OTHER_WRITES.split(',').includes(call)) throw new Error(`Cannot replay ${call} on ${name}`);
    const data = call.includes('write') ? unhex(texts[0]).subarray(0, Number(result)) : undefined;
    const last = Number(args.slice(args.lastIndexOf(' ')));
    yield { time: (Number(start) + Number(took)) * 1000, call, args, name, newName, data, last };
  }
}

class Disk {
  /** The files by name, as the program sees them. */
  files = new Map();
  /** What `files` has been since a folder was last synced. */
  versions;
  cuts = makeTempDir('cuts');

  constructor(folder) {
    for (const name of readdirSync(folder, { recursive: true })) {
      const path = join(folder, name);
      if (statSync(path).isFile()) this.files.set(name, { synced: readFileSync(path), unsynced: [], end: 0 });
    }
    this.versions = [new Map(this.files)];
  }

  apply({ call, args, name, newName, data, last }) {
    const file = this.files.get(name);
    if (call.endsWith('sync')) {
      if (file) file.synced = file.unsynced.splice(0).reduce(changed, file.synced);
      else this.versions = [new Map(this.files)];
    } else if (call === 'pwrite64') file.unsynced.push({ offset: last, data });
    else if (call === 'write') file.unsynced.push({ offset: (file.end += data.length) - data.length, data });
    else if (call === 'ftruncate') file.unsynced.push({ size: last });
    else if (call === 'openat' && file) {
      if (args.includes('O_TRUNC')) file.unsynced.push({ size: (file.end = 0) });
    } else if (call !== 'openat' || args.includes('O_CREAT')) {
      if (file) this.files.delete(name);
      else this.files.set(name, { synced: Buffer.alloc(0), unsynced: [], end: 0 });
      if (newName) this.files.set(newName, file);
      this.versions.push(new Map(this.files));
    }
  }

  /** A folder with each thing that is not synced if `survives` says so. The same contents give the same folder. */
  folderWith(survives) {
    const files = [...(this.versions.find(() => !survives()) ?? this.files)].map(([name, { synced, unsynced }]) => {
      const kept = unsynced.flatMap((write) => [...sectorsOf(write)]).filter(survives);
      return [name, kept.reduce(changed, Buffer.from(synced))];
    });
    const hash = files.reduce((all, [name, bytes]) => all.update(`/${name}/`).update(bytes), createHash('sha1'));
    const folder = join(this.cuts, hash.digest('hex'));
    if (existsSync(folder)) return folder;
    mkdirSync(folder);
    for (const [name, bytes] of files) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), bytes);
    }
    return folder;
  }
}

/** Call it before the program starts, with `program` and `args` ahead of its command line. */
export async function logDisk(folder) {
  const [log, disk] = [join(makeTempDir('strace'), 'log'), new Disk(folder)];
  const format = ['--successful-only', '-qq', '-ttt', '-T', '-y', '-xx', '-s', '100000', '-o', log];
  return {
    program: await installSystemProgram('strace'),
    args: ['-f', '--seccomp-bpf', '-e', `trace=${CALLS},${OTHER_WRITES}`, ...format],
    /**
     * Once it has ended: the disk just before each sync ends, when the most is at stake, and at the end. All that is
     * synced there has been so since the time `since`.
     */
    *moments() {
      let since = 0;
      for (const call of callsIn(log, folder)) {
        if (call.call.endsWith('sync')) {
          yield { disk, since, before: `the sync of "${call.name}"` };
          since = call.time;
        }
        disk.apply(call);
      }
      yield { disk, since, before: 'the end' };
    },
  };
}
