// Starts Salt, Jaeger and the exporter, and leaves them up until Ctrl-C.
import { existsSync } from 'node:fs';
import { Command, Option } from 'commander';
import { EXPORTER_ENTRY, startExporter } from '../../demo/exporter.ts';
import { startJaeger } from './jaeger.ts';
import { DEMO_LAB } from './recording/demo.ts';
import { startSalt } from './salt.ts';
import { DEFAULT_SALT_VERSION, SALT_RELEASES, SALT_VERSIONS, type SaltVersion } from './versions.ts';

const { salt: version, shop } = new Command('npm run lab --')
  .description('Start Salt, Jaeger and the exporter on loopback, until Ctrl-C.')
  .addOption(new Option('--salt <series>', 'the Salt to run').choices(SALT_VERSIONS).default(DEFAULT_SALT_VERSION))
  .option('--shop', 'start the twelve minions of the demo deployment, in place of the usual four')
  .parse()
  .opts<{ salt: SaltVersion; shop?: true }>();

async function startLab(): Promise<void> {
  console.log(`Starting Salt ${SALT_RELEASES[version]} and Jaeger...`);
  const [salt, jaeger] = await Promise.all([
    startSalt({ version, minions: shop ? DEMO_LAB.minions : undefined }),
    startJaeger(),
  ]);
  const exporter = existsSync(EXPORTER_ENTRY)
    ? await startExporter({ source: salt.sourceUrl, otlpEndpoint: jaeger.otlpHttpUrl })
    : undefined;
  void exporter?.exited.then((code) => console.error(`The exporter exited with ${code}:\n${exporter.logs()}`));

  const mods = shop ? 'shop.deploy' : 'orch.ordered';
  const login = Object.entries(salt.api.credentials).map(([key, value]) => `-d ${key}=${value}`);
  console.log(`
Minions     ${salt.minionIds.join(', ')}
Event bus   ${salt.sourceUrl}
salt-api    ${salt.api.url}
OTLP        ${jaeger.otlpHttpUrl} (HTTP), ${jaeger.otlpGrpcUrl} (gRPC)
Traces      ${jaeger.queryUrl}/api/traces?service=salt
Metrics     ${exporter ? `${exporter.url}/metrics` : 'none, because the exporter is not built: npm run build'}

In another terminal:

  export PATH="${salt.binDir}:$PATH" SALT_CONFIG_DIR=${salt.configDir}
  salt '*' test.ping
  salt-run state.orchestrate ${mods}
  curl ${salt.api.url}/run ${login.join(' ')} -d client=runner_async -d fun=state.orchestrate -d mods=${mods}

Ctrl-C stops everything.`);
}

try {
  await startLab();
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
