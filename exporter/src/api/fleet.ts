/** Answers `fleet`. A filter on runs chooses the nodes that a matching job was for, open or stored. */
import type { Answers, ValidQuery } from '../contract/questions/table.ts';
import { openJobs } from '../history/jobs/rows.ts';
import { openJobResults } from './jobs.ts';
import type { AnswerSources } from './sources.ts';

export async function askFleet(sources: AnswerSources, query: ValidQuery<'fleet'>): Promise<Answers['fleet']> {
  const { orchestration, user, metadata, run, saltenv } = query;
  const filters = { orchestration, user, metadata, run, saltenv };
  await sources.runFinder.refresh();
  if (!Object.values(filters).some((values) => values?.length)) return sources.fleet.ask(query);
  // A run that is asked for by its id counts even if it only read, as a ping does.
  const jobs = { ...filters, function: run?.length ? ['*'] : undefined };
  const open = await openJobResults(sources.runFinder);
  const matching = new Set(openJobs(open, jobs).rows.map(({ jid }) => jid));
  const among = open.flatMap(({ job, groups }) => (matching.has(job.jid) ? groups.flatMap(({ nodes }) => nodes) : []));
  return sources.fleet.ask(query, new Set(among.concat(await sources.history.nodesOfJobs(jobs))));
}
