import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { expect, onTestFinished } from 'vitest';
import { curveKeyPair, Publisher } from 'zeromq';
import { answersOk, freePort, LOOPBACK } from '../lab/loopback.ts';
import { makeTempDir, runCommand, startDaemon, waitFor } from '../lab/processes.ts';
import { copyOfFolder } from './data-folders.ts';

async function startEngine(dir) {
  const [server, client] = [curveKeyPair(), curveKeyPair()];
  const socket = new Publisher({ curveServer: true, curveSecretKey: server.secretKey, linger: 0 });
  await socket.bind(`tcp://${LOOPBACK}:*`);
  const heartbeats = setInterval(() => void socket.send([Buffer.alloc(16), Buffer.alloc(0)]), 50);
  onTestFinished(() => (clearInterval(heartbeats), socket.close()));
  writeFileSync(join(dir, 'server'), `curve\n  public-key = "${server.publicKey}"\n`);
  writeFileSync(
    join(dir, 'own'),
    `curve\n  public-key = "${client.publicKey}"\n  secret-key = "${client.secretKey}"\n`,
  );
  return socket.lastEndpoint.replace('tcp', 'zmq');
}

async function startGrpcCollector() {
  const server = new Server();
  const same = (bytes) => bytes;
  const path = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
  server.register(path, (_, reply) => reply(null, Buffer.alloc(0)), same, same, 'unary');
  const port = await new Promise((resolve) =>
    server.bindAsync(`${LOOPBACK}:0`, ServerCredentials.createInsecure(), (_, bound) => resolve(bound)),
  );
  onTestFinished(() => server.forceShutdown());
  return `http://${LOOPBACK}:${port}`;
}

/** Makes an installed command use each library that is loaded only on demand, and each native one. */
export async function expectLibrariesToWork(program, ...args) {
  const dir = makeTempDir('libraries');
  const paths = [];
  const http = createServer((request, response) => {
    paths.push(request.url.split('?')[0]);
    response.writeHead(503).end();
  });
  await once(http.listen(0, LOOPBACK), 'listening');
  onTestFinished(() => void http.close());
  const server = `http://${LOOPBACK}:${http.address().port}`;
  const [engine, listen] = [await startEngine(dir), `${LOOPBACK}:${await freePort()}`];
  const kubeconfig = {
    clusters: [{ name: 'a', cluster: { server, 'insecure-skip-tls-verify': true } }],
    contexts: [{ name: 'a', context: { cluster: 'a' } }],
    'current-context': 'a',
  };
  writeFileSync(join(dir, 'kubeconfig'), JSON.stringify(kubeconfig));
  const settings = { listen, 'zmq-server-key': 'server', 'zmq-key': 'own', 'data-dir': copyOfFolder('format-1') };
  writeFileSync(join(dir, 'config.yaml'), JSON.stringify({ ...settings, source: engine, 'salt-config': dir }));
  const env = {
    PATH: dir,
    COLUMNS: '400',
    SALTSCOPE_CONFIG: 'config.yaml',
    SALTSCOPE_API_PASSWORD: 'password',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
    OTEL_EXPORTER_OTLP_ENDPOINT: await startGrpcCollector(),
  };

  const exporter = await startDaemon({
    name: 'The exporter',
    program,
    args: [...args, 'run', '--annotate-nodes', '--kubeconfig=kubeconfig', `--source=${server}`, '--api-user=a'],
    env,
    cwd: dir,
    logFile: join(dir, 'log'),
    ready: () => answersOk(`http://${listen}/healthz`),
  });
  onTestFinished(() => exporter.kill());
  await waitFor('both clients', () => paths.includes('/api/v1/nodes') && paths.includes('/login'));
  expect(exporter.logs()).toMatch(/migrated [1-9]\d* runs/);

  const { stdout, stderr } = await runCommand(program, [...args, 'doctor'], { env, cwd: dir });
  expect(stderr).toBe('');
  expect(stdout).toContain(`${engine} can be read`);
  expect(stdout).toContain('accepts grpc');
}
