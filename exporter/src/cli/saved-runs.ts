/** Puts the runs in a saved file back together, by the same code as live ones, with the stamps as the clock. */
import { Failure } from '../failure.ts';
import { printable } from '../printable.ts';
import type { Listener } from '../runs/listener.ts';
import { Tracker } from '../runs/tracker.ts';
import { FactReader } from '../salt/reader.ts';
import { BadEvent } from '../salt/values.ts';
import { limitMessage, policyOf, sourceSettingsOf, trackerSettingsOf } from '../settings/parts.ts';
import type { Settings } from '../settings/table.ts';
import { readSaved } from '../sources/saved.ts';
import { NOT_SALT_OUTPUT } from '../sources/saved/notices.ts';
import { allWork, type Trace } from '../trees/tree.ts';
import { ProgressBar } from './terminal/progress-bar.ts';
import { plural } from './terminal/text.ts';

/** Nobody waits for a replay's spans, so a run stays open long enough to take in what follows its return. */
const GRACE_MILLIS = 30_000;
const TICK_MILLIS = 1000;
const MAX_WARNINGS = 20;

const linesText = (first: number, last: number): string =>
  first === last ? `line ${first}` : `lines ${first} to ${last}`;

/** What takes a replay's traces. Each comes whole, in one chunk. */
export interface SavedRunsOutput extends Pick<Listener, 'send' | 'sendLate'> {
  /** Awaited now and then, so that a large file does not outrun the output. */
  drained(): Promise<void>;
}

/** Reads the runs at `path`, reports what was skipped on standard error, and returns the number of traces. */
export async function readSavedRuns(path: string, settings: Settings, output: SavedRunsOutput): Promise<number> {
  const bar = new ProgressBar('Reading');
  const warnings = new Set<string>();
  const warn = (message: string): void => {
    if (warnings.has(message) || warnings.size > MAX_WARNINGS) return;
    bar.clear();
    warnings.add(message);
    process.stderr.write(`saltscope: ${warnings.size > MAX_WARNINGS ? 'more was skipped' : printable(message)}\n`);
  };

  const chosen = new Set<string>();
  const isChosen = ({ tree }: Trace): boolean =>
    settings.jid.length === 0 || [...allWork(tree)].some(({ jid }) => settings.jid.includes(jid));
  let traces = 0;
  const ignore = (): void => undefined;
  const traceJobs = settings.jid.length > 0 ? 'all' : settings.traceJobs;
  const tracker = new Tracker(
    { ...trackerSettingsOf(settings), traceJobs, graceMillis: GRACE_MILLIS, sendEarly: false },
    {
      closed: ignore,
      started: ignore,
      answered: ignore,
      sighted: ignore,
      send(chunk) {
        if (!isChosen(chunk)) return 0;
        if (settings.jid.length > 0) chosen.add(chunk.root.jid);
        traces++;
        bar.clear();
        return output.send(chunk);
      },
      sendLate(answer) {
        if (settings.jid.length === 0 || chosen.has(answer.root.jid)) output.sendLate(answer);
      },
      failed: (jid, error) => warn(`internal error on job ${jid}: ${error.message}`),
      refused: (limit) => warn(limitMessage(limit)),
    },
  );

  const reader = new FactReader(policyOf(settings));
  const origin = { master: settings.master, stored: false };
  const prose = { lines: 0, places: 0, first: '' };
  let events = 0;
  let now = 0;
  let ticked = 0;
  const badEvent = (error: BadEvent): void => warn(`skipped event ${events}: ${error.message}`);
  await readSaved(
    path,
    {
      event(event) {
        events++;
        try {
          const fact = reader.read(event, (now || Date.now()) * 1000);
          if (!fact) return;
          now = Math.max(now, fact.at / 1000);
          // The fact goes first: a final return after a long silence must not find its run timed out.
          tracker.accept(fact, origin, now);
          if (now - ticked >= TICK_MILLIS) tracker.tick((ticked = now));
        } catch (error) {
          if (!(error instanceof BadEvent)) throw error;
          badEvent(error);
        }
      },
      badEvent: (error) => (events++, badEvent(error)),
      detected: ({ stored }) => void (origin.stored = stored),
      skipped(first, last, why) {
        if (why !== NOT_SALT_OUTPUT) return warn(`skipped ${linesText(first, last)}: ${why}`);
        if (prose.places++ === 0) prose.first = linesText(first, last);
        prose.lines += last - first + 1;
      },
      progress: (done, total) => bar.update(done, total),
      drained: () => output.drained(),
    },
    { ...sourceSettingsOf(settings), jids: settings.jid.length > 0 ? settings.jid : undefined, until: settings.until },
  );
  if (prose.places > 0) {
    const where =
      prose.places > 1 ? `${plural(prose.lines, 'line')} in ${prose.places} places, first ${prose.first}` : prose.first;
    warn(`skipped ${where}: ${NOT_SALT_OUTPUT}`);
  }
  tracker.finish('the input ends before its final return');
  bar.clear();
  await output.drained();
  if (traces === 0 && settings.jid.length > 0) throw new Failure(`${path} has no job ${settings.jid.join(' or ')}`);
  return traces;
}
