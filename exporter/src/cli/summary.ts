import type { PageFilters } from '../contract/page-links.ts';
import { printableJson } from '../printable.ts';
import { summaryHtml, summaryMarkdown } from '../reports/period.ts';
import type { Settings } from '../settings/table.ts';
import { validQuery } from './history/command.ts';
import { filtersOfFlags } from './history/flags.ts';
import { openAnswerer } from './open-answerer.ts';

type Flags = PageFilters & { output: 'markdown' | 'html' | 'json' };

/** `saltscope summary`. */
export async function summaryCommand(settings: Settings, flags: Flags, paths: string[]): Promise<void> {
  const query = filtersOfFlags({ ...flags, output: 'json' });
  const valid = validQuery('summary', query);
  const answerer = await openAnswerer(paths, settings);
  const answer = await answerer.ask('summary', valid, query);
  if (flags.output === 'json') return void process.stdout.write(printableJson(answer));
  const write = flags.output === 'html' ? summaryHtml : summaryMarkdown;
  process.stdout.write(write({ answer, filters: query, externalUrl: await answerer.externalUrl() }));
}
