import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { unzipSync } from 'fflate';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { VERSION } from '../../exporter/src/version.ts';
import { makeCertificate } from '../lab/certificate.ts';
import { makeTempDir, runCommand } from '../lab/processes.ts';

const SCRIPT = fileURLToPath(new URL('../../grafana-plugin/sign.ts', import.meta.url));
const ARGS = ['--org', 'acme', '--root-url', 'https://a.example/, https://b.example/grafana'];
let server, env;

// It stands in for grafana.com, and its "signature" is the manifest that it was sent.
beforeAll(async () => {
  const { cert, key } = await makeCertificate();
  server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, async (request, response) => {
    const manifest = await json(request);
    if (request.headers.authorization === 'Bearer good') response.end(JSON.stringify(manifest));
    else response.writeHead(401).end('{"message":"Invalid token"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  env = { GRAFANA_COM_URL: `https://127.0.0.1:${server.address().port}`, NODE_EXTRA_CA_CERTS: cert };
});
afterAll(() => server?.close());

async function sign(args, token) {
  const out = makeTempDir('signed');
  const result = await runCommand(process.execPath, ['--import', 'tsx', SCRIPT, ...args, '--out', out], {
    env: { ...env, GRAFANA_ACCESS_POLICY_TOKEN: token },
  });
  return { ...result, out, zips: readdirSync(out).filter((name) => name.endsWith('.zip')) };
}

test("signs every file of both plugins under the organization's ids, and gives the dashboards those ids", async () => {
  const { code, stderr, out } = await sign(ARGS, 'good');
  expect(code, stderr).toBe(0);
  const live = readFileSync(join(out, 'dashboards/live.json'), 'utf8');
  for (const id of ['acme-progress-panel', 'acme-live-datasource']) {
    const zipped = Object.entries(unzipSync(readFileSync(join(out, `${id}-${VERSION}.zip`))));
    const { 'MANIFEST.txt': manifest, ...files } = Object.fromEntries(
      zipped
        .filter(([path]) => !path.endsWith('/'))
        .map(([path, bytes]) => [path.slice(id.length + 1), Buffer.from(bytes)]),
    );
    const hashes = Object.entries(files).map(([name, bytes]) => [
      name,
      createHash('sha256').update(bytes).digest('hex'),
    ]);
    const signed = JSON.parse(manifest);
    expect([signed.plugin, signed.rootUrls]).toEqual([id, ['https://a.example/', 'https://b.example/grafana']]);
    expect(signed.files).toEqual(Object.fromEntries(hashes));
    expect(live).toContain(`"type": "${id}"`);
    expect(files['module.js'] + live).not.toMatch(/saltscope-(?:progress-panel|live-datasource)/);
  }
});

test.each([
  ['a token that is refused', ARGS, 'bad', 'Invalid token'],
  ['no token', ARGS, '', 'set GRAFANA_ACCESS_POLICY_TOKEN'],
  ["an organization's name in place of its slug", [...ARGS, '--org', 'Acme Inc'], 'good', 'grafana.com/orgs/SLUG'],
  ['an address with no scheme', [...ARGS, '--root-url', 'grafana:3000'], 'good', "Grafana's root_url"],
])('names the cause, and writes no zip, for %s', async (_what, args, token, cause) => {
  const { code, stdout, stderr, zips } = await sign(args, token);
  expect([code, stdout + stderr, zips]).toEqual([1, expect.stringContaining(cause), []]);
});
