import { isMap, textOf, valueAt } from '../../salt/values.ts';
import { type Mender, SourceError } from '../source.ts';
import { describedJob } from '../stored/outputs.ts';
import { deliver, inOrder, type ListedJob, planGap } from '../stored/timeline.ts';
import type { SaltApiClient } from './client.ts';

/** Heartbeats, and look-ups such as these, which are jobs themselves and would multiply with every gap. */
const NOT_WORTH_FETCHING = /^(?:saltutil\.find_job$|runner\.jobs\.)/;

/** Mends a gap with the master's `jobs` runner, from whichever job cache it has. It rejects with `SourceError`. */
export function apiMender(client: SaltApiClient): Mender {
  return async (gap, sink, signal) => {
    try {
      const session = await client.login(signal);
      const all = await client.runner(session, 'jobs.list_jobs', {}, signal);
      if (!isMap(all)) {
        throw new SourceError(`${client.server.name} could not list its jobs`, "See the master's log.");
      }
      const jobs = Object.keys(all)
        .filter((jid) => !NOT_WORTH_FETCHING.test(textOf(valueAt(all[jid], 'Function')) ?? ''))
        .map((jid): ListedJob => ({
          jid,
          read: async () => describedJob(jid, await client.runner(session, 'jobs.list_job', { jid }, signal)),
        }));
      await deliver(inOrder(await planGap(jobs, gap, { signal })), sink, { signal });
    } catch (error) {
      if (!signal.aborted) throw client.server.explain(error);
    }
  };
}
