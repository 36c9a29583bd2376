import { join } from 'node:path';
import type { Certificate } from './certificate.ts';
import { answersOk, freePort, LOOPBACK } from './loopback.ts';
import { discarding, makeTempDir, startDaemon } from './processes.ts';
import { installCondaProgram, installEtcd3Client } from './programs.ts';
import type { SaltOptions } from './salt.ts';

/** A running etcd. */
export interface Etcd {
  url: string;
  host: string;
  port: number;
  logs(): string;
  stop(): Promise<void>;
}

/** How to start etcd. By default it serves both APIs, without TLS. */
export interface EtcdOptions {
  port?: number;
  v2?: boolean;
  /** Serves TLS with this certificate, and requires a client certificate that it has signed. */
  tls?: Certificate;
}

/** Starts an etcd of one member. */
export async function startEtcd({ v2 = true, tls, ...options }: EtcdOptions = {}): Promise<Etcd> {
  const program = await installCondaProgram('etcd');
  const dir = makeTempDir('etcd');
  const port = options.port ?? (await freePort());
  const url = `${tls ? 'https' : 'http'}://${LOOPBACK}:${port}`;
  const peerUrl = `http://${LOOPBACK}:${await freePort()}`;
  const healthUrl = `http://${LOOPBACK}:${await freePort()}`;
  const daemon = await startDaemon({
    name: 'etcd',
    program,
    args: [
      '--name=lab',
      `--data-dir=${join(dir, 'data')}`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=lab=${peerUrl}`,
      `--listen-metrics-urls=${healthUrl}`,
      `--enable-v2=${v2}`,
      ...(tls
        ? [`--cert-file=${tls.cert}`, `--key-file=${tls.key}`, `--trusted-ca-file=${tls.cert}`, '--client-cert-auth']
        : []),
    ],
    env: {},
    logFile: join(dir, 'etcd.log'),
    ready: () => answersOk(`${healthUrl}/health`),
  });
  return { url, host: LOOPBACK, port, logs: daemon.logs, stop: discarding(daemon, dir) };
}

/** The options of a Salt 3007 master that keeps its job cache in this etcd. */
export async function saltOptionsForEtcd({ host, port }: Etcd, api: 2 | 3): Promise<SaltOptions> {
  return {
    version: '3007',
    masterConfig: { master_job_cache: 'etcd', 'etcd.host': host, 'etcd.port': port, 'etcd.require_v2': api === 2 },
    pythonPath: api === 3 ? [await installEtcd3Client()] : [],
  };
}
