import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { answersOk, freePort, LOOPBACK } from './loopback.ts';
import { discarding, makeTempDir, startDaemon } from './processes.ts';
import { installSystemProgram } from './programs.ts';

/** A running Alertmanager. */
export interface Alertmanager {
  url: string;
  /** `host:port`, as a target in Prometheus's `alerting` settings. */
  address: string;
  logs(): string;
  stop(): Promise<void>;
}

/** Starts Alertmanager on `config`, the contents of `alertmanager.yml`. */
export async function startAlertmanager({ config }: { config: Record<string, unknown> }): Promise<Alertmanager> {
  const program = await installSystemProgram('alertmanager');
  const dir = makeTempDir('alertmanager');
  const configFile = join(dir, 'alertmanager.yml');
  writeFileSync(configFile, stringify(config));
  const address = `${LOOPBACK}:${await freePort()}`;
  const url = `http://${address}`;
  const daemon = await startDaemon({
    name: 'Alertmanager',
    program,
    args: [
      `--config.file=${configFile}`,
      `--storage.path=${join(dir, 'data')}`,
      `--web.listen-address=${address}`,
      `--web.external-url=${url}`,
      // Its cluster would otherwise listen on every interface.
      '--cluster.listen-address=',
    ],
    env: {},
    logFile: join(dir, 'alertmanager.log'),
    ready: () => answersOk(`${url}/-/ready`),
  });
  return { url, address, logs: daemon.logs, stop: discarding(daemon, dir) };
}
