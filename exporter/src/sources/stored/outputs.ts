import { mapOf, namesOf, type SaltMap } from '../../salt/values.ts';
import { cachedReturn } from './cached-return.ts';
import type { StoredJob, StoredReturn } from './job.ts';

/** A return that is already in memory. */
export const held = (node: string, data: SaltMap): StoredReturn => ({ node, read: () => data });

/** A job as `jobs.print_job` and `jobs.list_job` describe it. */
export function describedJob(jid: string, value: unknown): StoredJob | undefined {
  const job = mapOf(value);
  const results = mapOf(job?.Result);
  // Salt describes a jid that it does not know as this function.
  if (!job || !results || job.Function === undefined || 'Error' in job) return undefined;
  if (job.Function === 'unknown-function' && Object.keys(results).length === 0) return undefined;
  const { Function: fun, Arguments: arg, Target: tgt, 'Target-type': tgt_type, User: user, Metadata: metadata } = job;
  return {
    jid,
    load: { fun, arg, tgt: tgt === 'unknown-target' ? undefined : tgt, tgt_type, user, metadata },
    minions: job.Minions === undefined ? Object.keys(results) : namesOf(job.Minions),
    returns: Object.entries(results).map(([node, result]) => held(node, cachedReturn(result))),
  };
}
