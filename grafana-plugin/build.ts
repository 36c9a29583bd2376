// Builds both plugins, a zip of each, and the preview page.
import { relative } from 'node:path';
import { buildPlugins } from './bundle.ts';
import { buildPage } from './preview/bundle.ts';

const [plugins, page] = await Promise.all([buildPlugins(), buildPage()]);
for (const path of [...plugins, page]) console.log(`Built ${relative(process.cwd(), path)}`);
