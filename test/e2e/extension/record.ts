// Records the fixtures in test/recordings/extension from real Salt.
// Usage: tsx test/e2e/extension/record.ts [name]...
import { expectedOf } from '../../lab/recording/expected.ts';
import { record } from '../../lab/recording/recorder.ts';
import type { Scenario } from '../../lab/recording/scenarios.ts';
import { startSaltWithExtension } from './lab.ts';

const METADATA = { foo: 'bar' };

/** What is expected comes from Salt's own returns, as for any other recording, and not from the announcements. */
const amend: Scenario['amend'] = (expected, events) => {
  const asStock = events.map(({ tag, data }) => ({
    tag,
    data: String(data.fun).startsWith('runner.saltscope.') ? { ...data, fun: 'runner.state.orchestrate' } : data,
  }));
  Object.assign(expected, expectedOf(asStock));
  // Only what no step overrides is the same on every span.
  const returned = events.flatMap(({ data }) => (data.metadata ? [data.metadata as Record<string, unknown>] : []));
  const kept = Object.entries(METADATA).filter(([key, value]) => returned.every((each) => each[key] === value));
  for (const [jid, run] of Object.entries(expected.runs)) {
    if (!run.parent) expected.metadata[jid] = Object.fromEntries(kept);
  }
};

const fromShell = (...args: string[]): Scenario => ({
  play: (salt) => salt.saltRun(['saltscope.orchestrate', ...args, `metadata=${JSON.stringify(METADATA)}`]),
  amend,
});

const throughApi = (mods: string, pillar: object): Scenario => ({
  async play({ api }, bus) {
    const jid = await api.runnerAsync('saltscope.orchestrate', { mods, pillar, metadata: METADATA });
    await bus.waitForTag(`salt/run/${jid}/ret`);
  },
  amend,
});

const SCENARIOS: Record<string, Scenario> = {
  'parallel-nested': { ...fromShell('orch.twins'), unfinished: true },
  'retry-succeeds': fromShell('orch.second_try'),
  batch: fromShell('orch.batch'),
  'failing-rollback': fromShell('orch.failing'),
  failhard: fromShell('orch.rolling', 'pillar={"sls": "app.broken"}'),
  requisites: fromShell('ext.requisites'),
  metadata: fromShell('ext.deploy'),
  'api-milestones': throughApi('ext.milestones', { orchestrate: { node_name: 'web1' } }),
  'api-nested': { ...throughApi('orch.stage', { node: 'web1' }), unfinished: true },
};

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !(name in SCENARIOS));
if (unknown) throw new Error(`There is no recording "${unknown}". Choose from: ${Object.keys(SCENARIOS).join(' ')}`);

const salt = await startSaltWithExtension();
try {
  await salt.waitForMinions();
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    if (asked.length === 0 || asked.includes(name)) await record(salt, `extension/${name}`, scenario);
  }
} finally {
  await salt.stop();
}
