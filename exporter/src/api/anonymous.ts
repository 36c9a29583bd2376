/** Who may read an exporter that has no token. */
import { isIP, type Socket } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import type { OnRefused, ServerEnv } from './clients.ts';
import { getMetrics } from './definitions.ts';
import { asksForHtml } from './pages.ts';
import { errorResponse } from './errors.ts';

/** How an exporter with no token can be reached. */
export interface AnonymousAccess {
  /** The hosts of `--listen` and `--external-url`, as a URL has them. */
  ownHosts: readonly string[];
  /** Whether `--listen` is not a loopback address. */
  isOnNetwork: boolean;
  allowAnonymous: boolean;
}

const LOOPBACK_ONLY: AnonymousAccess = { ownHosts: [], isOnNetwork: false, allowAnonymous: false };
const LOOPBACK_ADDRESS = /^(?:::1|(?:::ffff:)?127\.[\d.]+)$/;
const LOOPBACK_HOST = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|\[::1\]|0\.0\.0\.0|\[::\])$/;
/** Public DNS cannot hold these: a name with no dot, as in Docker's networks, or one under a private suffix. */
const PRIVATE_NAME = /^[^.]+$|\.(?:local|internal|svc|home\.arpa)$/;

const OTHER_HOST =
  'this exporter has no token, so other hosts may read only /metrics, /healthz and /readyz. Start it with ' +
  '--token-file, or with --allow-anonymous (SALTSCOPE_ALLOW_ANONYMOUS=true) if all who can reach it may read everything';

const otherName = (host: string): string =>
  `this exporter has no token, so it does not answer to the name ${host}. Use localhost, or start it with ` +
  '--token-file, or with an --external-url that has this name';

const isThisMachine = ({ remoteAddress, localAddress }: Socket): boolean =>
  remoteAddress !== undefined && (remoteAddress === localAddress || LOOPBACK_ADDRESS.test(remoteAddress));

/**
 * Responds with 403 to other hosts, and to an unknown `Host`. A web page can point its own name at any address that its
 * reader can reach, such as an SSH tunnel's, and `Host` is the only sign of that.
 */
export function guardAnonymous(refused: OnRefused, access = LOOPBACK_ONLY): MiddlewareHandler<ServerEnv> {
  const { ownHosts, isOnNetwork, allowAnonymous } = access;
  const isKnown = (host: string, isScrape: boolean): boolean => {
    if (LOOPBACK_HOST.test(host) || ownHosts.includes(host)) return true;
    // Prometheus sends whichever name or address its service discovery found.
    if (isScrape && isOnNetwork) return true;
    return (isScrape || allowAnonymous) && (isIP(host) !== 0 || PRIVATE_NAME.test(host));
  };
  return async (context, next) => {
    // A request that was made in this process has no socket.
    const socket = context.env?.incoming.socket;
    const host = new URL(context.req.url).hostname;
    const isScrape = context.req.path === getMetrics.path;
    const mayRead = isScrape || allowAnonymous || !socket || isThisMachine(socket);
    if (mayRead && isKnown(host, isScrape)) return next();
    const error = mayRead ? otherName(host) : OTHER_HOST;
    refused(mayRead ? 'host' : 'anonymous', `refused a request from ${socket?.remoteAddress}: ${error}`);
    if (asksForHtml(context)) return context.text(`Saltscope: ${error}.\n`, 403);
    return errorResponse(context, 'forbidden', error);
  };
}
