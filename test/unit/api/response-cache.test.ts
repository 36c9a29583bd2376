import { Hono } from 'hono';
import { expect, test } from 'vitest';
import { jsonBody } from '../../../exporter/src/api/bodies.ts';
import { ResponseCache } from '../../../exporter/src/api/response-cache.ts';

test('clients that ask at once share one body, and a failure is not kept', async () => {
  let builds = 0;
  const build = async () => {
    await new Promise(setImmediate);
    if (++builds === 1) throw new Error('disk I/O error');
    return jsonBody({ builds });
  };
  const cache = new ResponseCache(async () => 'unchanged');
  const app = new Hono().get('/', (context) => cache.respond(context, {}, build));
  app.onError((error, context) => context.text(error.message, 503));
  const askThrice = () => Promise.all([1, 2, 3].map(async () => (await app.request('/')).text()));
  expect(await askThrice()).toEqual(Array(3).fill('disk I/O error'));
  expect(await askThrice()).toEqual(Array(3).fill('{"builds":2}'));
});
