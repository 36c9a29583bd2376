import { afterAll, beforeAll, describe } from 'vitest';
import { freePort } from '../lab/loopback.ts';
import type { SaltLab } from '../lab/salt.ts';
import { DEFAULT_SALT_VERSION, SALT_VERSIONS } from '../lab/versions.ts';
import { coreSuite } from './extension/core-suite.ts';
import { engineSuite } from './extension/engine-suite.ts';
import { exporterSuite } from './extension/exporter-suite.ts';
import { startSaltWithExtension } from './extension/lab.ts';
import { runnerSuite } from './extension/runner-suite.ts';

/** The versions that get the whole suite, with commas between them. */
const WHOLE = (process.env.SALTSCOPE_E2E_WHOLE ?? DEFAULT_SALT_VERSION).split(',');

describe.each(SALT_VERSIONS)('the extension on Salt %s', (version) => {
  const whole = WHOLE.includes(version);
  let salt: SaltLab;
  let port: number;

  beforeAll(async () => {
    port = await freePort();
    salt = await startSaltWithExtension({
      version,
      minions: whole ? ['web1', 'web2', 'db1'] : ['web1', 'web2'],
      masterConfig: { engines: [{ saltscope: { port, queue: 200 } }] },
    });
    await salt.waitForMinions();
  });
  afterAll(() => salt?.stop());

  const lab = () => salt;
  const enginePort = () => port;
  describe('the runner', () => {
    coreSuite(lab);
    if (whole) runnerSuite(lab);
  });
  describe('the engine', () => engineSuite(lab, enginePort));
  if (whole) describe('with the exporter', () => exporterSuite(lab, enginePort));
});
