/** The Node that the Linux packages carry, and the processors that they are built for. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './programs.ts';

/** It has to be of a line that still gets security fixes. Change each `nodeIntegrity` with it. */
export const NODE_VERSION = '24.24.0';

/** Each processor by Node's name for it. `machine` is what `readelf` calls it. */
export const ARCHITECTURES = {
  x64: {
    nfpm: 'amd64',
    machine: 'X86-64',
    nodeIntegrity: 'sha512-xYN4A7XAcYxmqIBttSk7fqc+bJzsZoID7vOkRt0Q15P21Sjc9NdoOQWk94YYs8LQNaCUhN7P0Kz0quC7Q6+/TA==',
  },
  arm64: {
    nfpm: 'arm64',
    machine: 'AArch64',
    nodeIntegrity: 'sha512-pxQg6NSyNSbDkc/kp1M+AiVWL5piml+GwA7qVlho/cwdJ/7EHbxWGlyM4rnaDtsSN6opRIRQb3mt0tzoslDotQ==',
  },
};

/** A processor that packages are built for. */
export type Architecture = keyof typeof ARCHITECTURES;

/** Fetches Node from the npm registry into `dir`. Throws if it is not the file that is pinned. */
export function fetchNode(arch: Architecture, dir: string): { program: Buffer; licence: string } {
  const name = `node-linux-${arch}@${NODE_VERSION}`;
  const archive = join(dir, run('npm', ['pack', '--silent', '--prefer-offline', name], dir).trim());
  const integrity = `sha512-${createHash('sha512').update(readFileSync(archive)).digest('base64')}`;
  if (integrity !== ARCHITECTURES[arch].nodeIntegrity) {
    throw new Error(`${name} has the checksum ${integrity}, which is not the one in release/node.ts`);
  }
  run('tar', ['-xzf', archive, 'package/bin/node', 'package/LICENSE'], dir);
  return {
    program: readFileSync(join(dir, 'package/bin/node')),
    licence: readFileSync(join(dir, 'package/LICENSE'), 'utf8'),
  };
}
