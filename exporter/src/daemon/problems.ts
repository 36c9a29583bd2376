import type { ErrorStage, Health } from '../metrics/health.ts';
import type { Limit } from '../runs/settings.ts';
import { limitMessage } from '../settings/parts.ts';
import type { StoreObserver, StoreOperation } from '../store/observer.ts';
import type { Log } from './log.ts';

const INTERNAL_ERRORS: Record<ErrorStage, string> = {
  close: 'while closing a job',
  spans: 'while building spans, so a trace is incomplete',
  logs: 'while building log records, so some are missing',
  history: 'while saving a run, so it is missing from history',
  metrics: 'while updating metrics',
};

const STORE_FAILURES: Record<StoreOperation, string> = {
  write: 'cannot write to the data folder, keeping changes in memory',
  read: 'cannot read unsent spans or log records from the data folder, will retry',
  expire: 'cannot delete expired history from the data folder, will retry',
  reserve: 'cannot reserve space in the data folder, will retry',
  shrink: 'cannot keep the data folder within --max-disk, will retry',
};

/** Counts and logs whatever the pipeline and the store lose, refuse or fail at. */
export interface Problems extends StoreObserver {
  onRefused(this: void, limit: Limit): void;
  onError(this: void, stage: ErrorStage, error: unknown, jid?: string): void;
}

/** Reports problems to the exporter's own metrics and to its log. */
export const reportProblems = (health: Health, log: Log): Problems => ({
  onRefused(limit) {
    health.refused(limit);
    log.often(limit, limitMessage(limit));
  },
  onError(stage, error, jid) {
    health.internalError(stage);
    const detail = error instanceof Error ? error.stack : String(error);
    log.often(`internal ${stage}`, `internal error ${INTERNAL_ERRORS[stage]}${jid ? ` (jid ${jid})` : ''}: ${detail}`);
  },
  dropped(what, count) {
    if (what === 'spans') health.traces.dropped(count, 'disk');
    if (what === 'log records') health.logs.dropped(count, 'disk');
    if (what === 'runs') health.historyDropped += count;
    const dropped = what === 'spans' || what === 'log records' ? `unsent ${what}` : `${what} of history`;
    log.often(what, `dropped ${count} ${dropped} for lack of space. Raise --max-disk, or free disk space.`);
  },
  damaged(count, key, error, what) {
    health[what === 'spans' ? 'traces' : 'logs'].dropped(count, 'damaged');
    log.often('damaged', `set aside a damaged batch of ${count} unsent ${what} (${key}): ${error.message}`);
  },
  failed(operation, error) {
    health.storeFailures++;
    log.often(`store ${operation}`, `${STORE_FAILURES[operation]}: ${error.message}`);
  },
  rejected(jid, error) {
    this.onError('history', error, jid);
  },
  migrating: (path) => log.info(`migrating ${path} from format 1, which takes about a minute for each 100 MB`),
  migrated({ runs, damaged }) {
    log.info(`migrated ${runs} runs, with the open jobs, baselines and unsent spans`);
    if (damaged.length > 0)
      log.warn(`set aside ${damaged.length} runs that cannot be read, the first being ${damaged[0]}`);
  },
  recovered: () => log.info('the data folder can be written again'),
});
