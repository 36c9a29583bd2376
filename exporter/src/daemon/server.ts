import { getPath } from 'hono/utils/url';
import type { Services } from '../api/routes.ts';
import { type ServerSettings, startServer } from '../api/server.ts';
import { BAD_USAGE, Failure } from '../failure.ts';
import { isLoopback } from '../settings/parts.ts';
import { readSettingFile } from '../settings/resolve.ts';
import type { Settings } from '../settings/table.ts';
import type { Log } from './log.ts';

/** Where and how to listen. Throws `Failure`. */
export function serverSettingsOf({ listen, tlsCert, tlsKey }: Settings): ServerSettings {
  if (tlsCert === undefined && tlsKey === undefined) return listen;
  if (tlsCert === undefined || tlsKey === undefined) {
    throw new Failure('--tls-cert and --tls-key go together', undefined, BAD_USAGE);
  }
  return {
    ...listen,
    tls: { cert: readSettingFile('--tls-cert', tlsCert), key: readSettingFile('--tls-key', tlsKey) },
  };
}

interface ServeConfig {
  server: ServerSettings;
  settings: Pick<Settings, 'externalUrl'>;
  token: string | undefined;
  log: Log;
}

/** Starts the HTTP server. Throws `Failure`. */
export async function serve(
  { server: settings, settings: { externalUrl }, token, log }: ServeConfig,
  services: Omit<Services, 'token' | 'pathPrefix' | 'failed'>,
): Promise<{ stop(): void }> {
  const failed = (error: Error): void => log.often('server', `HTTP request failed: ${error.stack}`);
  const pathPrefix = externalUrl && getPath(new Request(externalUrl)).replace(/\/$/, '');
  const server = await startServer(settings, { ...services, token, pathPrefix, failed }).catch(
    (error: NodeJS.ErrnoException) => {
      if (!error.syscall)
        throw new Failure(`--tls-cert and --tls-key cannot be used: ${error.message}`, undefined, BAD_USAGE);
      const why = error.code === 'EADDRINUSE' ? 'the port is in use' : error.message;
      throw new Failure(
        `--listen: cannot listen on ${settings.host}:${settings.port}: ${why}`,
        'Give another HOST:PORT.',
      );
    },
  );
  log.info(`serving the pages at ${server.url}/, and ${server.url}/metrics and ${server.url}/api/v1/runs`);
  if (!isLoopback(settings.host) && token === undefined) {
    log.warn(
      'the server is open to the network without a token, so anyone can read runs and metrics. Set --token-file.',
    );
  }
  return server;
}
