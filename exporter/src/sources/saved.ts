import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { FrameReader, startsWithFrame } from '../salt/frames.ts';
import { breather } from '../turns.ts';
import { CacheFolder } from './job-cache/folder.ts';
import { eventsInOrder } from './job-cache/past.ts';
import { asUtf8, uncompressed } from './saved/bytes.ts';
import { NOT_SALT_OUTPUT } from './saved/notices.ts';
import { readSavedText } from './saved/text.ts';
import { type SavedSink, type Selection, SourceError, type SourceSettings } from './source.ts';
import { sendPlanned, inOrder, listed, type ListedJob, planSelection } from './stored/timeline.ts';

type Settings = SourceSettings & Selection;

const CHUNK_BYTES = 256 * 1024;
const ABOUT_A_JOB = /^salt\/(?:job|run|wheel|batch)\//;
const EXPECTED =
  'Expected the output of state.apply or state.orchestrate, as text, JSON or YAML; a recording of "saltscope record"; ' +
  "the events of state.event or salt-api; a returner's lines or rows; jobs.print_job or jobs.lookup_jid; " +
  "etcd's keys as JSON; or the folder of a job cache. " +
  'Text is UTF-8, or UTF-16 with a BOM. Unpack any archive other than gzip first.';

export const linesText = (first: number, last: number): string =>
  first === last ? `line ${first}` : `lines ${first} to ${last}`;

/** Passes everything on, names the form only once, and keeps what is needed to say why no run was found. */
function watching(sink: SavedSink): SavedSink & { found: { form?: string; hasRun: boolean; problem?: string } } {
  const found: ReturnType<typeof watching>['found'] = { hasRun: false };
  let problemRank = 0;
  return {
    found,
    detected(form) {
      if (found.form === undefined) sink.detected(form);
      found.form ??= form.name;
    },
    event(event) {
      found.hasRun ||= ABOUT_A_JOB.test(event.tag);
      sink.event(event);
    },
    skipped(first, last, why) {
      // The first record that was damaged says the most, and prose the least.
      const rank = why === NOT_SALT_OUTPUT ? 1 : /cut off|^over|indentation/.test(why) ? 3 : 2;
      if (rank > problemRank) [found.problem, problemRank] = [`${linesText(first, last)}: ${why}`, rank];
      sink.skipped(first, last, why);
    },
    badEvent: (error) => sink.badEvent(error),
    progress: (done, total) => sink.progress(done, total),
    listing: sink.listing,
    drained: () => sink.drained(),
  };
}

async function readJobs(jobs: ListedJob[], name: string, sink: SavedSink, settings: Settings): Promise<void> {
  const missing = settings.jids?.find((jid) => !jobs.some((job) => job.jid === jid));
  if (missing !== undefined) {
    throw new SourceError(`${name} has no job ${missing}`, 'Check the jid. By default Salt keeps a job for 24 hours.');
  }
  const events = inOrder(await planSelection(jobs, settings, sink));
  if (events.length === 0 && (settings.since ?? settings.until) !== undefined) {
    throw new SourceError(`${name} has no job in that time`, 'Widen --since and --until.');
  }
  await sendPlanned(events, sink, sink);
}

async function readFolder(path: string, sink: SavedSink, settings: Settings): Promise<void> {
  const folder = new CacheFolder(path, settings.maxEventBytes, (error) => sink.badEvent(error));
  await folder.checkTimes(false);
  const jobs = await folder.list(sink.listing);
  if (jobs.length === 0) return;
  sink.detected({ name: 'job cache', stored: true });
  if ((settings.jids ?? settings.since ?? settings.until) !== undefined) return readJobs(jobs, path, sink, settings);
  const breathe = breather();
  const events = eventsInOrder(jobs, {
    progress: (done, total) => sink.progress(done, total),
    mayGoOn: async () => (await sink.drained(), await breathe(), true),
    unreadable(error) {
      throw error;
    },
  });
  for await (const event of events) sink.event(event);
}

async function* bytesOf(path: string, size: number, sink: SavedSink): AsyncIterable<Buffer> {
  const input: AsyncIterable<Buffer> =
    path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const isPasted = path === '-' && process.stdin.isTTY;
  let done = 0;
  for await (const chunk of input) {
    yield chunk;
    // A pipe has no size, and a log may grow while it is read.
    if (!isPasted) sink.progress(Math.min((done += chunk.length), size), size);
  }
}

async function readStream(
  input: AsyncIterable<Buffer>,
  name: string,
  sink: SavedSink,
  settings: Settings,
): Promise<void> {
  const bytes = await uncompressed(input);
  if (startsWithFrame(bytes.head)) {
    sink.detected({ name: 'recording', stored: false });
    const frames = new FrameReader(sink, settings.maxEventBytes);
    for await (const chunk of bytes.chunks) {
      frames.push(chunk);
      await sink.drained();
    }
    return frames.end();
  }
  const jobs = await readSavedText(asUtf8(bytes.chunks), sink, settings.maxEventBytes);
  if (jobs.length > 0) await readJobs(listed(jobs), name, sink, settings);
}

function explain(error: unknown, name: string): unknown {
  const { code, syscall, message } = error as NodeJS.ErrnoException;
  if (code?.startsWith('Z_')) return new SourceError(`${name} is a damaged gzip file: ${message}`, 'Copy it again.');
  if (!syscall || !['stat', 'open', 'read'].includes(syscall)) return error;
  if (code === 'ENOENT' || code === 'ENOTDIR') return new SourceError(`there is no file or folder ${name}`, EXPECTED);
  return new SourceError(`cannot read ${name}: ${message}`, 'Check that this user may read it.');
}

/** Reads a saved run in any form. `-` is standard input. Throws `SourceError` if it cannot be read or holds no run. */
export async function readSaved(path: string, target: SavedSink, settings: Settings): Promise<void> {
  const name = path === '-' ? 'standard input' : path;
  const sink = watching(target);
  try {
    const stats = path === '-' ? undefined : await stat(path);
    if (stats?.isDirectory()) await readFolder(path, sink, settings);
    else await readStream(bytesOf(path, stats?.size ?? 0, sink), name, sink, settings);
  } catch (error) {
    throw explain(error, name);
  }
  const { hasRun, form, problem } = sink.found;
  if (hasRun) return;
  const detail = form ? ` (read as ${form})` : problem ? ` (${problem})` : '';
  throw new SourceError(`there is no Salt run in ${name}${detail}`, EXPECTED);
}
