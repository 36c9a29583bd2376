import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { otelSettingsOf } from '../../../exporter/src/settings/collector.ts';
import { loadEnvFile, parseEnvFile } from '../../../exporter/src/settings/env-file.ts';
import { resolveSettings } from '../../../exporter/src/settings/resolve.ts';
import { makeTempDir } from '../../lab/processes.ts';
import { ENV_FILE_SAMPLE } from '../../support/env-file-sample.ts';

const settingsOf = (command, env, flags = {}) => resolveSettings(command, { config: '/dev/null', ...flags }, env);

test("the service's variables are read as systemd reads them", () => {
  expect(parseEnvFile(ENV_FILE_SAMPLE.text)).toEqual(ENV_FILE_SAMPLE.variables);
});

test('any value in double quotes is read back', () => {
  const readsBack = (value) => parseEnvFile(`A="${value.replace(/["\\]/g, '\\$&')}"\nB=2`).A === value;
  const values = fc.string({ unit: fc.constantFrom(...'a #;=$"\'\\\n') });
  fc.assert(fc.property(values, readsBack), { seed: 1 });
});

test("a variable that is set overrides the service's, and a missing file adds none", () => {
  const path = join(makeTempDir('env'), 'env');
  const env = { A: 'shell' };
  loadEnvFile(env, path);
  expect(env).toEqual({ A: 'shell' });
  writeFileSync(path, 'A=file\nB=file\n');
  loadEnvFile(env, path);
  expect(env).toEqual({ A: 'shell', B: 'file' });
});

const PACKAGED = { SALTSCOPE_DEFAULT_COLLECTOR: 'false' };

test.each([
  [{}, 'http://localhost:4318'],
  [PACKAGED, false],
  [{ ...PACKAGED, OTEL_EXPORTER_OTLP_ENDPOINT: ' ' }, false],
  [{ ...PACKAGED, OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:1' }, 'http://127.0.0.1:1'],
  [{ ...PACKAGED, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'http://127.0.0.1:2/v1/traces' }, 'http://127.0.0.1:2/v1/traces'],
  [{ ...PACKAGED, OTEL_TRACES_EXPORTER: 'otlp' }, 'http://localhost:4318'],
])('with %j, traces go to %s', async (env, expected) => {
  const { enabled, endpoint } = otelSettingsOf(await settingsOf('run', env), env);
  expect(enabled && endpoint).toBe(expected);
});

test.each([
  [{}, 'http://127.0.0.1:9736'],
  [{ SALTSCOPE_LISTEN: ':9000' }, 'http://127.0.0.1:9000'],
  [{ SALTSCOPE_LISTEN: '[::1]:9000' }, 'http://[::1]:9000'],
  [{ SALTSCOPE_LISTEN: 'localhost:9000', SALTSCOPE_TLS_CERT: 'cert.pem' }, 'https://localhost:9000'],
  [{ SALTSCOPE_LISTEN: ':9000', SALTSCOPE_URL: 'http://127.0.0.1:1' }, 'http://127.0.0.1:1'],
])('with %j, commands ask the exporter at %s', async (env, origin) => {
  expect((await settingsOf('doctor', env)).url.origin).toBe(origin);
});
