/** The deb and the rpm, which nfpm builds from the tarball's files. */
import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import manifest from '../package.json' with { type: 'json' };
import { type Architecture, ARCHITECTURES } from './node.ts';
import { filesIn, ROOT, run, write } from './programs.ts';
import { DOCS, UNIT } from './tree.ts';

const NFPM = 'github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2';
const RELEASE = '1';
const DESCRIPTION = `traces, metrics, live progress and history for SaltStack
Saltscope reads a Salt master's event bus, and shows where a deployment is and
why it failed or was slow. It keeps the result of every state on every node,
and exports OpenTelemetry traces and Prometheus metrics.`;

const own = (name: string): string => join(ROOT, 'release/linux', name);

interface Content {
  src?: string;
  dst: string;
  type?: string;
  packager?: 'deb' | 'rpm';
  file_info: { mode: number };
}

const file = (src: string, dst: string, mode = 0o644): Content => ({ src, dst, file_info: { mode } });

function contentsOf(tree: string, scratch: string, maintainer: string): Content[] {
  // With `env`, an earlier install by npm in /usr/local would be run in place of the package's.
  const unit = readFileSync(join(tree, UNIT), 'utf8').replace('/usr/bin/env saltscope', '/usr/bin/saltscope');
  write(join(scratch, 'unit'), unit);
  const changelog = [
    `saltscope (${manifest.version.replace('-', '~')}-${RELEASE}) unstable; urgency=medium`,
    `  * Release ${manifest.version}.`,
    ` -- ${maintainer}  ${new Date().toUTCString().replace('GMT', '+0000')}\n`,
  ];
  write(join(scratch, 'changelog'), gzipSync(changelog.join('\n\n'), { level: 9 }));

  const files: Content[] = [
    ...filesIn(tree).map((path) =>
      file(
        path === UNIT ? join(scratch, 'unit') : join(tree, path),
        `/usr/${path}`,
        statSync(join(tree, path)).mode & 0o777,
      ),
    ),
    { ...file(join(ROOT, 'deploy/etc/config.yaml'), '/etc/saltscope/config.yaml'), type: 'config|noreplace' },
    { ...file(join(ROOT, 'deploy/etc/env'), '/etc/saltscope/env', 0o600), type: 'config|noreplace' },
  ];
  const forDebian = [
    file(join(scratch, 'changelog'), `/usr/${DOCS}/changelog.Debian.gz`),
    file(own('copyright'), `/usr/${DOCS}/copyright`),
    file(own('lintian-overrides'), '/usr/share/lintian/overrides/saltscope'),
  ];
  // rpm removes only the folders that a package lists.
  const ownFolders = (path: string): string[] =>
    dirname(path).includes('/saltscope') ? [dirname(path), ...ownFolders(dirname(path))] : [];
  const folders = [...new Set(files.flatMap(({ dst }) => ownFolders(dst)))];
  return [
    ...folders.map((dst) => ({ dst, type: 'dir', file_info: { mode: 0o755 } })),
    ...files,
    ...forDebian.map((each): Content => ({ ...each, packager: 'deb' })),
  ];
}

/** Builds one package into `outDir`. `scratch` is for its configuration. */
export function buildLinuxPackage(
  format: 'deb' | 'rpm',
  { arch, tree, maintainer }: { arch: Architecture; tree: string; maintainer: string },
  scratch: string,
  outDir: string,
): void {
  const config = {
    name: manifest.name,
    version: manifest.version,
    release: RELEASE,
    arch: ARCHITECTURES[arch].nfpm,
    section: 'admin',
    priority: 'optional',
    maintainer,
    description: DESCRIPTION,
    license: manifest.license,
    disable_globbing: true,
    contents: contentsOf(tree, scratch, maintainer),
    scripts: Object.fromEntries(
      ['postinstall', 'preremove', 'postremove'].map((name) => [name, own(`${format}/${name}`)]),
    ),
    overrides: {
      deb: { depends: ['libc6 (>= 2.28)', 'libstdc++6 (>= 8)', 'libgcc-s1 | libgcc1', 'passwd'] },
      rpm: {
        depends: [
          'libc.so.6(GLIBC_2.28)(64bit)',
          'libstdc++.so.6()(64bit)',
          'libgcc_s.so.1()(64bit)',
          '/bin/sh',
          '/usr/sbin/useradd',
        ],
      },
    },
    deb: { compression: 'xz' },
    // The default is the name of the machine that builds it.
    rpm: { compression: 'xz', buildhost: 'localhost' },
  };
  write(join(scratch, 'nfpm.json'), JSON.stringify(config));
  run('go', ['run', NFPM, 'package', '--config', join(scratch, 'nfpm.json'), '--packager', format, '--target', outDir]);
}
