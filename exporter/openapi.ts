/** Writes `openapi.json`, a copy of what the exporter serves as `/api/v1/openapi.json`. */
import { writeFileSync } from 'node:fs';
import { createApp, openApiDocument, type Services } from './src/api/routes.ts';

// No handler runs, so none of the services is needed.
const document = openApiDocument(createApp({} as Services));
writeFileSync(new URL('openapi.json', import.meta.url), `${JSON.stringify(document, undefined, 2)}\n`);
