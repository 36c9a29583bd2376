import { join } from 'node:path';
import { answersOk, freePort, LOOPBACK } from './loopback.ts';
import { discarding, makeTempDir, startDaemon } from './processes.ts';
import { installCondaProgram } from './programs.ts';

/** A running etcd that serves both API v2 and v3. */
export interface Etcd {
  url: string;
  host: string;
  port: number;
  logs(): string;
  stop(): Promise<void>;
}

/** Starts an etcd of one member. */
export async function startEtcd(options: { port?: number } = {}): Promise<Etcd> {
  const program = await installCondaProgram('etcd');
  const dir = makeTempDir('etcd');
  const port = options.port ?? (await freePort());
  const url = `http://${LOOPBACK}:${port}`;
  const peerUrl = `http://${LOOPBACK}:${await freePort()}`;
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
      '--enable-v2',
    ],
    env: {},
    logFile: join(dir, 'etcd.log'),
    ready: () => answersOk(`${url}/health`),
  });
  return { url, host: LOOPBACK, port, logs: daemon.logs, stop: discarding(daemon, dir) };
}
