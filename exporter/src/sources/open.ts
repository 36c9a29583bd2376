import { socketSource } from './socket.ts';
import type { Source, SourceSettings } from './source.ts';

/** The source at a URL that `--source` takes. A source's libraries are loaded only when it is used. */
export async function openSource(url: URL, settings: SourceSettings): Promise<Source> {
  switch (url.protocol) {
    case 'http:':
    case 'https:':
      return (await import('./salt-api/source.ts')).saltApiSource(url, settings);
    case 'cache:':
      return (await import('./job-cache/source.ts')).cacheSource(url, settings);
    case 'etcd:':
    case 'etcds:':
      return (await import('./etcd/source.ts')).etcdSource(url, settings);
    case 'zmq:':
      return (await import('./zmq.ts')).zmqSource(url, settings);
    default:
      return socketSource(url, settings);
  }
}
