import { onTestFinished } from 'vitest';
import { openSource } from '../../exporter/src/sources/open.ts';
import { waitFor } from '../lab/processes.ts';

/** Reads a source until the test ends. Resolves at its first connection or error. */
export async function follow(url, settings = {}) {
  const source = await openSource(new URL(url), { maxEventBytes: 1e7, ...settings });
  const seen = { source, tags: [], events: [], connections: 0, errors: [] };
  const sink = {
    event: (event) => (seen.tags.push(event.tag), seen.events.push(event)),
    badEvent: ({ message }) => seen.errors.push(message),
    connected: () => seen.connections++,
    disconnected: ({ message, fix }) => seen.errors.push(`${message}. ${fix}`),
    missed: () => undefined,
  };
  const stop = new AbortController();
  const running = source.run(sink, stop.signal);
  onTestFinished(() => (stop.abort(), running));
  await waitFor(`${url} to connect or fail`, () => seen.connections + seen.errors.length > 0);
  return Object.assign(seen, { sink, signal: stop.signal });
}
