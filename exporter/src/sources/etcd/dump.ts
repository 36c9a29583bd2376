import { BadEvent } from '../../salt/values.ts';
import type { StoredJob } from '../stored/job.ts';
import { checkValue, type EtcdKey, hasOnlyValidValues, jobsInKeys } from './keys.ts';

/** The jobs in a saved dump of etcd. Reports each value that is not JSON, and each return that lacks keys. */
export function jobsInDump(keys: readonly EtcdKey[], report: (error: BadEvent) => void): StoredJob[] {
  for (const key of keys) {
    const error = checkValue(key);
    if (error) report(error);
  }
  const { jobs, partial } = jobsInKeys(keys);
  for (const { jid, node } of partial.filter(hasOnlyValidValues)) {
    report(new BadEvent('bad_data', `the return of ${node} for job ${jid} was half written or half expired`));
  }
  // A node whose return cannot be read still counts, so that its job is not taken for a success.
  const unread = (job: StoredJob): string[] => partial.flatMap(({ jid, node }) => (jid === job.jid ? node : []));
  return jobs.map((job) => (job.minions ? { ...job, minions: [...job.minions, ...unread(job)] } : job));
}
