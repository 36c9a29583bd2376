import type { ErrorStage, Health, HistoryDropReason } from '../metrics/health.ts';
import type { Limit } from '../runs/settings.ts';
import { BadEvent } from '../salt/values.ts';
import { limitMessage } from '../settings/parts.ts';
import type { DropCause, StoreObserver, StoreOperation, Unsent } from '../store/observer.ts';
import type { Log } from './log.ts';

const INTERNAL_ERRORS: Record<ErrorStage, string> = {
  close: 'while closing a job',
  spans: 'while building spans, so a trace is incomplete',
  logs: 'while building log records, so some are missing',
  history: 'while saving a run, so it is missing from history',
  metrics: 'while updating metrics',
  notifications: 'while writing a notification, so it is missing',
};

const STORE_FAILURES: Record<StoreOperation, string> = {
  write: 'cannot write to the data folder, keeping changes in memory',
  read: 'cannot read unsent spans or log records from the data folder, will retry',
  expire: 'cannot delete expired history from the data folder, will retry',
  reserve: 'cannot reserve space in the data folder, will retry',
  shrink: 'cannot keep the data folder within --max-disk, will retry',
  free: 'the disk is full, and no history is deleted, since that would free nothing',
  rewrite: 'cannot clear what older versions stored out of the database file, will retry at the next start',
  protect: 'cannot stop other users from reading the database',
};

const DROP_CAUSES: Record<DropCause, string> = {
  max_disk: 'the data folder has reached --max-disk. Raise it, or lower --retention.',
  disk_full: 'the disk of the data folder is full. Free some space.',
  unwritable: 'writes to the data folder fail or hang, and no more fit in memory.',
  share: 'what is unsent has filled its quarter of --max-disk. Fix the collector, or stop the export.',
  age: 'they have waited for three days. Fix their receiver, or stop the export.',
  not_backfilled: "they could not be written when they came, and Salt's job cache cannot supply them.",
};

const QUEUES = { spans: 'traces', 'log records': 'logs', notifications: 'notifications' } as const;

/** Counts and logs whatever the pipeline and the store lose, refuse or fail at. */
export interface Faults extends StoreObserver {
  onRefused(this: void, limit: Limit): void;
  onError(this: void, stage: ErrorStage, error: unknown, jid?: string): void;
}

/** Reports faults to the exporter's own metrics and to its log. */
export const reportFaults = (health: Health, log: Log): Faults => ({
  onRefused(limit) {
    health.refused[limit].value++;
    log.often(limit, limitMessage(limit));
  },
  onError(stage, error, jid) {
    // Parts of a return are decoded only once an output wants them.
    if (error instanceof BadEvent) {
      health.refused.event_values.value++;
      return log.often('event_values', `left out a part of job ${jid}: ${error.message}`);
    }
    health.errors[stage].value++;
    const detail = error instanceof Error ? error.stack : String(error);
    log.often(`internal ${stage}`, `internal error ${INTERNAL_ERRORS[stage]}${jid ? ` (jid ${jid})` : ''}: ${detail}`);
  },
  dropped(what, count, why) {
    const isUnsent = Object.hasOwn(QUEUES, what);
    if (isUnsent) health[QUEUES[what as Unsent]].dropped[why === 'age' ? 'expired' : 'disk'].value += count;
    else health.historyDropped[why as HistoryDropReason].value += count;
    const dropped = isUnsent ? `unsent ${what}` : `${what} of history`;
    log.often(`${what} ${why}`, `dropped ${count} ${dropped}: ${DROP_CAUSES[why]}`);
  },
  overflowed(isStalled) {
    const cause = isStalled
      ? 'writes to the data folder fail or hang'
      : 'returns arrive faster than the disk takes them';
    log.often('overflow', `history has a gap, which a backfill will fill: ${cause}, and no more fit in memory`);
  },
  damaged(count, key, error, what) {
    health[QUEUES[what]].dropped.damaged.value += count;
    log.often('damaged', `set aside a damaged batch of ${count} unsent ${what} (${key}): ${error.message}`);
  },
  failed(operation, error) {
    health.storeFailures.value++;
    log.often(`store ${operation}`, `${STORE_FAILURES[operation]}: ${error.message}`);
  },
  rejected(jid, error) {
    health.historyDropped.internal.value++;
    this.onError('history', error, jid);
  },
  migrating: (path, format) =>
    log.info(
      `migrating ${path} from format ${format}, which takes about a minute for each ${format === 1 ? '100 MB' : '100,000 runs'}`,
    ),
  migrated({ runs, damaged }) {
    log.info(`migrated ${runs} runs, with the open jobs, baselines and unsent spans`);
    if (damaged.length > 0)
      log.warn(`set aside ${damaged.length} runs that cannot be read, the first being ${damaged[0]}`);
  },
  rewriting: (path) => log.info(`upgrading ${path}: rewriting the database, which takes up to a minute for each GB`),
  recovered: () => log.info('the data folder can be written again'),
});
