import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { answersOk, fetchJson, freePort, LOOPBACK } from './loopback.ts';
import { discarding, makeTempDir, runCommand, startDaemon, type CommandResult } from './processes.ts';
import { installSystemProgram } from './programs.ts';

/** `config` is the contents of `prometheus.yml`; `ruleFiles`, if given, replace its `rule_files`. */
export interface PrometheusOptions {
  config: Record<string, unknown>;
  ruleFiles?: string[];
}

/** One series of an instant query. */
export interface Sample {
  labels: Record<string, string>;
  value: number;
}

/** A running Prometheus that stores exemplars. */
export interface Prometheus {
  url: string;
  /** Gets the `data` of `/api/v1/<path>`, such as `alerts`, `query_range` or `query_exemplars`. */
  api<T>(path: string, parameters?: Record<string, string>): Promise<T>;
  /** Evaluates an expression that gives an instant vector. */
  query(expression: string): Promise<Sample[]>;
  logs(): string;
  stop(): Promise<void>;
}

/** Starts Prometheus. */
export async function startPrometheus({ config, ruleFiles }: PrometheusOptions): Promise<Prometheus> {
  const program = await installSystemProgram('prometheus');
  const dir = makeTempDir('prometheus');
  const configFile = join(dir, 'prometheus.yml');
  writeFileSync(configFile, stringify({ ...config, ...(ruleFiles && { rule_files: ruleFiles }) }));
  const address = `${LOOPBACK}:${await freePort()}`;
  const url = `http://${address}`;
  const daemon = await startDaemon({
    name: 'Prometheus',
    program,
    args: [
      `--config.file=${configFile}`,
      `--storage.tsdb.path=${join(dir, 'data')}`,
      `--web.listen-address=${address}`,
      `--web.external-url=${url}`,
      '--enable-feature=exemplar-storage',
    ],
    env: {},
    logFile: join(dir, 'prometheus.log'),
    ready: () => answersOk(`${url}/-/ready`),
  });

  const api = async <T>(path: string, parameters: Record<string, string> = {}): Promise<T> =>
    (await fetchJson<{ data: T }>(`${url}/api/v1/${path}?${new URLSearchParams(parameters).toString()}`)).data;
  return {
    url,
    api,
    async query(query) {
      type Vector = { result: { metric: Record<string, string>; value: [number, string] }[] };
      const { result } = await api<Vector>('query', { query });
      return result.map(({ metric, value }) => ({
        labels: metric,
        value: Number(value[1].replace('Inf', 'Infinity')),
      }));
    },
    logs: daemon.logs,
    stop: discarding(daemon, dir),
  };
}

/** Runs `promtool`, with `input` on its standard input, as `check metrics` wants it. */
export async function promtool(args: string[], input?: string): Promise<CommandResult> {
  return runCommand(await installSystemProgram('promtool'), args, { input });
}
