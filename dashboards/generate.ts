// Writes the dashboards' JSON beside this file.
import { writeFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { buildDashboards } from './src/dashboards.ts';

for (const [name, dashboard] of Object.entries(buildDashboards())) {
  const filepath = fileURLToPath(new URL(name, import.meta.url));
  await writeFile(filepath, await format(JSON.stringify(dashboard), { ...(await resolveConfig(filepath)), filepath }));
  console.log(`Wrote ${relative(process.cwd(), filepath)}`);
}
