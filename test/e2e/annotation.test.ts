import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { type ExporterOptions, startExporter } from '../../demo/exporter.ts';
import { DEFAULT_ANNOTATION } from '../../exporter/src/kubernetes/annotation.ts';
import { Annotator } from '../../exporter/src/kubernetes/annotator.ts';
import { type Jaeger, startJaeger } from '../lab/jaeger.ts';
import { type KubeApiserver, startKubeApiserver } from '../lab/kube-apiserver.ts';
import { waitFor } from '../lab/processes.ts';
import type { SaltLab } from '../lab/salt.ts';
import { startSaltWithExtension } from './extension/lab.ts';
import { traceIdOf } from './extension/observed.ts';

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const COLLECTIONS: Record<string, string> = {
  ServiceAccount: '/api/v1/namespaces/kube-system/serviceaccounts',
  ClusterRole: `${RBAC}/clusterroles`,
  ClusterRoleBinding: `${RBAC}/clusterrolebindings`,
};
const OTHERS = { 'example.org/rack': '7' };

let kube: KubeApiserver;
/** Logs in with the shipped RBAC and nothing more. */
let kubeconfig: string;
let made = 0;

async function create(path: string, body: unknown): Promise<void> {
  expect(await kube.request('POST', path, body)).toMatchObject({ status: 201 });
}

async function newNode(name = `node${++made}`): Promise<string> {
  await create('/api/v1/nodes', { metadata: { name, annotations: OTHERS } });
  return name;
}

async function annotationsOf(node: string): Promise<Record<string, string>> {
  const { body } = await kube.request('GET', `/api/v1/nodes/${node}`);
  return (body as { metadata: { annotations: Record<string, string> } }).metadata.annotations;
}

const setByHand = (node: string, value: string | null) =>
  kube.request('PATCH', `/api/v1/nodes/${node}`, { metadata: { annotations: { [DEFAULT_ANNOTATION]: value } } });

/** Waits for a Node to bear this value, or none, beside the annotations that it came with. */
const shows = (node: string, jid: string | undefined, name = DEFAULT_ANNOTATION) =>
  expect.poll(() => annotationsOf(node)).toEqual({ ...OTHERS, [name]: jid });

beforeAll(async () => {
  kube = await startKubeApiserver();
  const manifests = parseAllDocuments(
    readFileSync(new URL('../../deploy/kubernetes-rbac.yaml', import.meta.url), 'utf8'),
  );
  for (const manifest of manifests) await create(COLLECTIONS[String(manifest.get('kind'))]!, manifest.toJS());
  kubeconfig = kube.kubeconfig(await kube.serviceAccountToken('kube-system', 'saltscope'));
});
afterAll(() => kube?.stop());

describe('the annotator', () => {
  async function annotator(options: { owner?: string; kubeconfig?: string; annotation?: string } = {}) {
    const warnings: string[] = [];
    const log = { info: () => undefined, warn: (message: string) => void warnings.push(message) };
    const started = new Annotator({
      annotation: DEFAULT_ANNOTATION,
      kubeconfig,
      owner: `owner${++made}`,
      log,
      ...options,
    });
    onTestFinished(() => started.stop());
    return {
      stop: () => started.stop(),
      open: (runs: Record<string, string[]>) => started.update(new Map(Object.entries(runs))),
      warned: (text: string) => waitFor(`a warning of "${text}"`, () => warnings.find((each) => each.includes(text))),
    };
  }

  it('shows the newest open run, whichever of two ends first', async () => {
    const [node, { open }] = [await newNode(), await annotator()];
    for (const [runs, shown] of [
      [['1'], '1'],
      [['1', '2'], '2'],
      [['1'], '1'],
      [['1', '3'], '3'],
      [['3'], '3'],
      [[], undefined],
    ] as const) {
      open({ [node]: [...runs] });
      await shows(node, shown);
    }
  });

  it("does not remove a value that another has put in its own's place", async () => {
    const [node, { open, stop }] = [await newNode(), await annotator()];
    open({ [node]: ['1'] });
    await shows(node, '1');
    await setByHand(node, 'theirs');
    open({});
    await stop();
    await shows(node, 'theirs');
  });

  it("waits for another's value to go before it writes its own", async () => {
    const [node, { open, warned }] = [await newNode(), await annotator()];
    await setByHand(node, 'theirs');
    open({ [node]: ['1'] });
    await warned('it holds "theirs"');
    await shows(node, 'theirs');
    await setByHand(node, null);
    await shows(node, '1');
  });

  it("cleans up what it left under any name, and leaves open runs and another exporter's", async () => {
    const [ended, going, foreign] = [await newNode(), await newNode(), await newNode()];
    const [before, other] = [await annotator({ owner: 'same', annotation: 'old' }), await annotator()];
    before.open({ [ended]: ['1'], [going]: ['2'] });
    other.open({ [foreign]: ['3'] });
    await Promise.all([shows(ended, '1', 'old'), shows(going, '2', 'old'), shows(foreign, '3')]);
    await Promise.all([before.stop(), other.stop()]);

    const after = await annotator({ owner: 'same' });
    after.open({ [going]: ['2'] });
    await Promise.all([shows(ended, undefined), shows(going, '2')]);
    await after.stop();
    await shows(foreign, '3');
  });

  it('shares a Node with a second exporter of the same master', async () => {
    const [node, both] = [await newNode(), [await annotator(), await annotator()]];
    for (const runs of [['1'], ['1', '2'], []]) {
      for (const { open } of both) open({ [node]: runs });
      await shows(node, runs.at(-1));
      await waitFor('both to own the value', async () => {
        const { body } = await kube.request('GET', `/api/v1/nodes/${node}`);
        return (JSON.stringify(body).match(/"saltscope-/g)?.length ?? 0) === (runs.length > 0 ? 2 : 0);
      });
    }
  });

  it('creates no Node even with every right, and annotates one that joins during its run', async () => {
    const { open, warned } = await annotator({ kubeconfig: kube.kubeconfig() });
    open({ 'Not,a=name': ['1'], joining: ['2'] });
    await warned('Not,a=name for now: Kubernetes has no Node of that name');
    await warned('joining for now: Kubernetes has no Node of that name');
    await shows(await newNode('joining'), '2');
  });

  it('names the RBAC file when it lacks rights', async () => {
    await create(COLLECTIONS.ServiceAccount!, { metadata: { name: 'powerless' } });
    const token = await kube.serviceAccountToken('kube-system', 'powerless');
    const { open, warned } = await annotator({ kubeconfig: kube.kubeconfig(token) });
    open({});
    expect(await warned('403')).toMatch(/cannot list resource "nodes".*kubernetes-rbac\.yaml/);
  });
});

describe('saltscope run --annotate-nodes', () => {
  let salt: SaltLab;
  let jaeger: Jaeger;

  beforeAll(async () => {
    [salt, jaeger] = await Promise.all([startSaltWithExtension({ minions: ['web1'] }), startJaeger()]);
    await salt.waitForMinions();
  });
  afterAll(() => Promise.all([salt?.stop(), jaeger?.stop()]));

  async function exporter({ args = [], ...options }: Partial<ExporterOptions> = {}) {
    const started = await startExporter({
      source: salt.sourceUrl,
      otlpEndpoint: jaeger.otlpHttpUrl,
      args: ['--annotate-nodes', '--kubeconfig', kubeconfig, ...args],
      ...options,
    });
    onTestFinished(async () => void (await started.kill()));
    return started;
  }

  /** Starts a run on a new Node, as MetalK8s does. It stays open until it is told how to end. */
  async function deploy(runner = 'state.orchestrate') {
    const node = await newNode();
    const gate = join(salt.dir, `gate-${node}`);
    const pillar = { gate, orchestrate: { node_name: node } };
    const jid = await salt.api.runnerAsync(runner, { mods: 'ext.gated', pillar });
    return { node, jid, end: (result: 'success' | 'failure') => writeFileSync(gate, result === 'failure' ? 'no' : '') };
  }

  it("writes the caller's jid with or without the extension, and removes it on success and on failure", async () => {
    await exporter();
    const [good, bad] = [await deploy('saltscope.orchestrate'), await deploy()];
    await Promise.all([shows(good.node, good.jid), shows(bad.node, bad.jid)]);
    bad.end('failure');
    await shows(bad.node, undefined);
    await shows(good.node, good.jid);
    good.end('success');
    await shows(good.node, undefined);
  });

  it('uses the name given, and cleans up after its own crash once the run is given up', async () => {
    const args = ['--annotation', 'example.org/run'];
    const first = await exporter({ args });
    const run = await deploy();
    await shows(run.node, run.jid, 'example.org/run');
    await first.kill();
    await exporter({ dataDir: first.dataDir, args: [...args, '--run-timeout', '2s'] });
    await shows(run.node, undefined, 'example.org/run');
    run.end('failure');
  });

  it('goes on tracing while the API server is down, and catches up afterwards', async () => {
    await exporter();
    const run = await deploy();
    await shows(run.node, run.jid);
    await kube.interrupt();
    try {
      run.end('success');
      const spans = await jaeger.waitForTrace(traceIdOf(run.jid));
      expect(spans.find(({ parentSpanId }) => !parentSpanId)?.attributes['salt.result']).toBe('success');
    } finally {
      await kube.resume();
    }
    await shows(run.node, undefined);
  });
});
