/** The software bill of materials, in CycloneDX's JSON. */
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { LIBRARIES_FILE, type Library } from '../exporter/licences.ts';
import manifest from '../package.json' with { type: 'json' };
import { NODE_VERSION } from './node.ts';
import { filesIn } from './programs.ts';

/** The libraries of every bundle under a folder. */
export const bundledIn = (dir: string): Library[] =>
  filesIn(dir)
    .filter((path) => basename(path) === LIBRARIES_FILE)
    .flatMap((path) => JSON.parse(readFileSync(join(dir, path), 'utf8')) as Library[]);

function componentOf({ name, version, license }: Library, type = 'library', registry = 'npm'): { purl: string } {
  const purl = `pkg:${registry}/${name.replace('@', '%40')}@${version}`;
  const component = { type, 'bom-ref': purl, name, version, purl, licenses: [{ expression: license }] };
  return component;
}

/** Lists Node and each library once. The dependencies say whether the exporter or the plugins carry it. */
export function sbomOf(exporter: Library[], plugins: Library[], now: Date): object {
  const { name, version, license } = manifest;
  const node = {
    ...componentOf({ name: 'node', version: NODE_VERSION, license: 'MIT' }, 'platform', 'generic'),
    // Scanners find Node's advisories by this.
    cpe: `cpe:2.3:a:nodejs:node.js:${NODE_VERSION}:*:*:*:*:*:*:*`,
  };
  const parts = [
    {
      part: componentOf({ name, version, license }, 'application', 'generic'),
      uses: [node, ...exporter.map((each) => componentOf(each))],
    },
    {
      part: componentOf({ name: `${name}-grafana-plugins`, version, license }, 'application', 'generic'),
      uses: plugins.map((each) => componentOf(each)),
    },
  ];
  const [main, ...components] = new Map(
    parts.flatMap(({ part, uses }) => [part, ...uses]).map((each) => [each.purl, each]),
  ).values();
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    serialNumber: `urn:uuid:${randomUUID()}`,
    version: 1,
    metadata: { timestamp: now.toISOString(), component: main },
    components,
    dependencies: parts.map(({ part, uses }) => ({
      ref: part.purl,
      dependsOn: [...new Set(uses.map(({ purl }) => purl))],
    })),
  };
}
