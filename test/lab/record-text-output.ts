// Records Salt's text output, with the JSON of the same run. Usage: tsx test/lab/record-text-output.ts 3006|3008
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startSalt } from './salt.ts';
import type { SaltVersion } from './versions.ts';

const version = process.argv[2] as SaltVersion;
const here = join(import.meta.dirname, '../text-output');
const folder = join(here, `salt-${version}`);
mkdirSync(folder, { recursive: true });
const salt = await startSalt({ version, minions: ['web1', 'web2'], api: false, extraFileRoots: [join(here, 'salt')] });
const save = (name: string, text: string): void =>
  writeFileSync(join(folder, name), text.replaceAll(salt.dir, '/srv').replaceAll(join(salt.binDir, '..'), '/opt/salt'));

async function recordWithJson(name: string, run: () => Promise<{ stdout: string }>): Promise<void> {
  const bus = await salt.tapBus();
  save(`${name}.txt`, (await run()).stdout);
  const [, jid] = /salt\/(?:job|run)\/(\d{20})\/new/.exec(bus.bytes().toString('latin1'))!;
  bus.close();
  const { stdout } = await salt.saltRun(['jobs.print_job', jid!, '--out=json']);
  const jobs = JSON.parse(stdout) as Record<string, { Result: Record<string, { return: { return: unknown } }> }>;
  const returns = Object.entries(jobs[jid!]!.Result).map(([node, each]) => [node, each.return] as const);
  const output = name === 'orchestration' ? returns[0]![1].return : Object.fromEntries(returns);
  save(`${name}.json`, JSON.stringify(output));
}

try {
  await salt.waitForMinions();
  await recordWithJson('highstate', () => salt.salt(['web*', 'state.apply', 'text.app', '-v', '--force-color']));
  await recordWithJson('orchestration', () => salt.saltRun(['state.orchestrate', 'text.deploy']));
  save('dry-run.txt', (await salt.salt(['web1', 'state.apply', 'text.app', 'test=True'])).stdout);
  save('batch.txt', (await salt.salt(['web*', 'state.apply', 'text.app', '--batch-size=1'])).stdout);
  save('unrenderable.txt', (await salt.saltRun(['state.orchestrate', 'orch.unrenderable'])).stdout);
  await salt.minion('web2').stop();
  save('minion-down.txt', (await salt.salt(['web*', 'state.apply', 'app.broken', '-t', '2', '--summary'])).stdout);
} finally {
  const stems = ['highstate', 'orchestration'].map((name) => join(folder, name));
  try {
    execFileSync(join(salt.binDir, 'python'), [join(here, 'render.py'), join(salt.configDir, 'master'), ...stems]);
  } finally {
    await salt.stop();
  }
}
