// What needs a real API server is in test/e2e/annotation.test.ts.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { DEFAULT_ANNOTATION, isAnnotationName } from '../../../exporter/src/kubernetes/annotation.ts';
import { Annotator } from '../../../exporter/src/kubernetes/annotator.ts';

const dir = mkdtempSync(join(tmpdir(), 'annotator-'));
afterAll(() => rmSync(dir, { recursive: true }));

function kubeconfig(name: string, text?: string): string {
  if (text !== undefined) writeFileSync(join(dir, name), text);
  return join(dir, name);
}

const OPTIONS = { annotation: DEFAULT_ANNOTATION, owner: 'owner', log: { info() {}, warn() {} } };

it('knows which names Kubernetes takes for an annotation', () => {
  const good = [DEFAULT_ANNOTATION, 'run', 'a.b/Run_1.x', 'x'.repeat(63)];
  const bad = ['', '/run', 'a.b/', 'a/b/c', 'a b', '-run', 'x'.repeat(64)];
  expect([...good, ...bad].filter(isAnnotationName)).toEqual(good);
});

it.each([
  [{ annotation: 'a b', kubeconfig: kubeconfig('absent') }, `"a b" is not an annotation's name`],
  [{ kubeconfig: kubeconfig('absent') }, /cannot read the kubeconfig .*absent: ENOENT/],
  [{ kubeconfig: kubeconfig('bare', 'apiVersion: v1') }, 'has no current context'],
  [{ kubeconfig: kubeconfig('torn', 'users: [\ntoken: "CANARY') }, /^cannot read the kubeconfig(?![^]*CANARY)/],
])('refuses to start with %o', (options, cause) => {
  expect(() => new Annotator({ ...OPTIONS, ...options })).toThrow(cause);
});

it('takes updates and stops while an API server hangs', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const config = {
    clusters: [{ name: 'c', cluster: { server: `https://127.0.0.1:${(server.address() as AddressInfo).port}` } }],
    users: [{ name: 'u', user: { token: 't' } }],
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'c',
  };
  const warnings: string[] = [];
  const annotator = new Annotator({
    ...OPTIONS,
    kubeconfig: kubeconfig('hanging', JSON.stringify(config)),
    log: { info() {}, warn: (message) => void warnings.push(message) },
  });
  annotator.update(new Map([['web1', ['1']]]));
  const [request] = (await once(server, 'connection')) as [Socket];
  const closed = once(request.resume(), 'close');
  annotator.update(new Map());
  await annotator.stop();
  await closed;
  expect(warnings).toEqual([expect.stringContaining('did not answer')]);
}, 60_000);
