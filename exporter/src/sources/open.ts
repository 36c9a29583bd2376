import { socketSource } from './socket.ts';
import { type Source, SourceError, type SourceSettings } from './source.ts';

/** The source at a URL. A source's libraries are loaded only when it is used. */
export async function openSource(url: URL, settings: SourceSettings): Promise<Source> {
  switch (url.protocol) {
    case 'ipc:':
    case 'tcp:':
      return socketSource(url, settings);
    default:
      throw new SourceError(`${url.protocol}// is not a kind of source`, 'Use ipc:// or tcp://.');
  }
}
