import { getPath } from 'hono/utils/url';
import type { AnonymousAccess } from '../api/anonymous.ts';
import { RunFinder } from '../api/run-finder.ts';
import { startServer } from '../api/server.ts';
import { badUsage, Failure } from '../failure.ts';
import { isLoopback } from '../settings/parts.ts';
import { hostInUrl } from '../contract/host-in-url.ts';
import { VERSION } from '../version.ts';
import type { DaemonConfig } from './config.ts';
import type { DaemonParts } from './parts.ts';
import { whileClosing } from './ticker.ts';

function anonymousAccessOf({ server: { host }, settings }: DaemonConfig): AnonymousAccess {
  const urls = [`http://${hostInUrl(host)}`, settings.externalUrl ?? ''];
  return {
    ownHosts: urls.filter((url) => URL.canParse(url)).map((url) => new URL(url).hostname),
    isOnNetwork: !isLoopback(host),
    allowAnonymous: settings.allowAnonymous,
  };
}

/** Starts the HTTP server. Throws `Failure`. */
export async function serve(parts: DaemonParts): Promise<{ stop(): void }> {
  const { config, store, liveRuns, fleet, metrics, health, connections, pipeline } = parts;
  const { server: settings, token, log } = config;
  const { externalUrl = null, traceUrl = null } = config.settings;
  const { history, runs } = store;
  const anonymous = anonymousAccessOf(config);
  const server = await startServer(settings, {
    runFinder: new RunFinder(liveRuns, runs, history),
    history,
    now: Date.now,
    fleet,
    metrics: (accept) => metrics.render(accept),
    settled: () => whileClosing(pipeline.tracker.closer),
    status() {
      const sources = connections.map(({ status }) => status);
      return { version: VERSION, externalUrl, traceUrl, sources, notes: history.gaps.importing };
    },
    token,
    anonymous,
    pathPrefix: externalUrl === null ? undefined : getPath(new Request(externalUrl)).replace(/\/$/, ''),
    failed: (error) => log.often('server', `HTTP request failed: ${error.stack}`),
    refused(reason, message) {
      health.httpRefused[reason].value++;
      log.often(`http ${reason}`, message);
    },
  }).catch((error: NodeJS.ErrnoException) => {
    if (!error.syscall) throw badUsage(`--tls-cert and --tls-key cannot be used: ${error.message}`);
    const why = error.code === 'EADDRINUSE' ? 'the port is in use' : error.message;
    throw new Failure(
      `--listen: cannot listen on ${settings.host}:${settings.port}: ${why}`,
      'Give another HOST:PORT.',
    );
  });
  log.info(`serving the pages at ${server.url}/, and ${server.url}/metrics and ${server.url}/api/v1/runs`);
  if (anonymous.isOnNetwork && token === undefined) {
    if (anonymous.allowAnonymous) log.warn('--allow-anonymous is set, so anyone on the network can read all history');
    else
      log.info('with no token, other hosts get only /metrics, /healthz and /readyz. For the rest, set --token-file.');
  }
  return server;
}
