/** Finds the job cache of each source. */
import { existsSync } from 'node:fs';
import { badUsage } from '../failure.ts';
import { masterOf } from '../settings/parts.ts';
import type { Settings } from '../settings/table.ts';

/** The job cache of the master whose socket this is, if it is where Salt puts it. */
export function jobCacheBeside(source: URL): string | undefined {
  const [, root] = /^(.*?)(?:\/var)?\/run\/salt\/master\/[^/]+$/.exec(decodeURIComponent(source.pathname)) ?? [];
  const path = `${root}/var/cache/salt/master/jobs`;
  return source.protocol === 'ipc:' && root !== undefined && existsSync(path) ? path : undefined;
}

/** How to give a master its job cache. */
export const jobCacheFlag = (master: string): string => `--job-cache DIR#${master}`;

/** The folders in `--job-cache`, by master. Throws `Failure`. */
function givenJobCaches({ source, jobCache }: Pick<Settings, 'source' | 'jobCache'>): Map<string, string> {
  const masters = [...new Set(source.map(masterOf))];
  const given = new Map<string, string>();
  for (const text of jobCache) {
    const refuse = (why: string, fix: string): never => {
      throw badUsage(`--job-cache ${text} ${why}`, fix);
    };
    const [, path = text, named] = (existsSync(text) ? null : /^(.+)#([^#/]+)$/.exec(text)) ?? [];
    const master = named ?? masters[0]!;
    const fix = `Give ${masters.map(jobCacheFlag).join(' or ')}.`;
    if (named === undefined && masters.length > 1) refuse('does not say whose it is', fix);
    if (!masters.includes(master)) refuse('names a master that no source has', fix);
    if (given.has(master)) refuse(`is a second job cache for master ${master}`, 'Give one for each master.');
    given.set(master, path);
  }
  return given;
}

/** The job cache of each source that has one: as given for its master, or else found from its URL. Throws `Failure`. */
export function jobCachesOf(settings: Pick<Settings, 'source' | 'jobCache'>): (string | undefined)[] {
  const given = givenJobCaches(settings);
  return settings.source.map(
    (url) =>
      given.get(masterOf(url)) ??
      (url.protocol === 'cache:' ? decodeURIComponent(url.host + url.pathname) : jobCacheBeside(url)),
  );
}
