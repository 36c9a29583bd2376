// Records the fixtures in test/recordings from real Salt.
// Usage: tsx test/lab/record.ts [salt-3006 | salt-3008 | rollouts | packages | demo | salt-3008/batch]...
import { startJaeger } from './jaeger.ts';
import { DEMO_LAB, DEMO_SCENARIOS } from './recording/demo.ts';
import { PACKAGE_SCENARIOS, packagesLab } from './recording/packages.ts';
import { record } from './recording/recorder.ts';
import { ROLLOUT_SCENARIOS } from './recording/rollouts.ts';
import { SCENARIOS, SCENARIOS_3008, SCENARIOS_3008_TRACING, type Scenario } from './recording/scenarios.ts';
import { startSalt, type SaltOptions } from './salt.ts';

// Salt's own tracing needs somewhere to send its spans.
const jaeger = await startJaeger();
const tracing = { tracing: { enabled: true, exporter: 'otlp-http', endpoint: `${jaeger.otlpHttpUrl}/v1/traces` } };

const SETS: [folder: string, lab: SaltOptions, scenarios: Record<string, Scenario>][] = [
  ['salt-3006', { version: '3006' }, SCENARIOS],
  ['salt-3008', { version: '3008' }, { ...SCENARIOS, ...SCENARIOS_3008 }],
  ['salt-3008', { version: '3008', masterConfig: tracing, minionConfig: tracing }, SCENARIOS_3008_TRACING],
  ['rollouts', { version: '3008' }, ROLLOUT_SCENARIOS],
  ['packages', packagesLab(), PACKAGE_SCENARIOS],
  ['demo', DEMO_LAB, DEMO_SCENARIOS],
];

const asked = process.argv.slice(2);
const known = SETS.flatMap(([folder, , all]) => [folder, ...Object.keys(all).map((name) => `${folder}/${name}`)]);
const unknown = asked.find((path) => !known.includes(path));
if (unknown) throw new Error(`There is no recording "${unknown}". Choose from: ${[...new Set(known)].join(' ')}`);

for (const [folder, options, scenarios] of SETS) {
  const chosen = Object.entries(scenarios).filter(
    ([name]) => asked.length === 0 || asked.includes(folder) || asked.includes(`${folder}/${name}`),
  );
  if (chosen.length === 0) continue;
  const salt = await startSalt(options);
  await salt.waitForMinions();
  for (const [name, scenario] of chosen) await record(salt, `${folder}/${name}`, scenario);
  await salt.stop();
}
await jaeger.stop();
