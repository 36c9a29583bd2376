import { BadEvent, mapOf, textOf, valueAtPath } from '../../salt/values.ts';
import { type Backfill, SourceError } from '../source.ts';
import { describedJob } from '../stored/outputs.ts';
import { sendPlanned, inOrder, type ListedJob, planGap } from '../stored/timeline.ts';
import type { SaltApiClient } from './client.ts';

/** Salt's own probes, and a backfill's lookups, which are jobs too and would multiply with every gap. */
const SKIPPED_FUNCTIONS = /^(?:saltutil\.find_job$|runner\.jobs\.)/;

/** Backfills a gap with the master's `jobs` runner, from whichever job cache it has. It rejects with `SourceError`. */
export function apiBackfill(client: SaltApiClient): Backfill {
  return async (gap, sink, signal) => {
    try {
      const session = await client.login(signal);
      const all = mapOf(await client.runner(session, 'jobs.list_jobs', {}, signal));
      // Not every kind of job cache can list its jobs, but the open ones can still be asked for.
      const jobs = (all ? Object.keys(all) : gap.jids)
        .filter((jid) => !SKIPPED_FUNCTIONS.test(textOf(valueAtPath(all?.[jid], 'Function')) ?? ''))
        .map((jid): ListedJob => ({
          jid,
          async read() {
            const job = await client.runner(session, 'jobs.list_job', { jid }, signal);
            if (job instanceof BadEvent) sink.badEvent(new BadEvent(job.kind, `job ${jid}: ${job.message}`));
            return describedJob(jid, job);
          },
        }));
      await sendPlanned(inOrder(await planGap(jobs, gap, { signal })), sink, { signal });
      if (!all) {
        const message = `${client.server.name} cannot list its jobs, so jobs that started during the gap are missing`;
        throw new SourceError(message, 'Run "salt-run jobs.list_jobs" on the master to see why.');
      }
    } catch (error) {
      if (!signal.aborted) throw client.server.explain(error);
    }
  };
}
