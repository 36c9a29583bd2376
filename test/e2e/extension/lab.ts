import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { makeTempDir, runChecked } from '../../lab/processes.ts';
import { installSalt } from '../../lab/programs.ts';
import { startSalt, type SaltLab, type SaltOptions } from '../../lab/salt.ts';
import { DEFAULT_SALT_VERSION } from '../../lab/versions.ts';

const PACKAGE_DIR = fileURLToPath(new URL('../../../salt-extension', import.meta.url));
const SLS_DIR = fileURLToPath(new URL('salt', import.meta.url));

/** Installs the extension with pip into a folder of its own, which leaves the lab's Salt as it was released. */
async function installExtension(): Promise<string> {
  const dir = makeTempDir('saltext');
  // pip builds in place, so it gets a copy.
  for (const name of ['pyproject.toml', 'src']) {
    cpSync(join(PACKAGE_DIR, name), join(dir, 'package', name), { recursive: true });
  }
  const python = join(await installSalt(DEFAULT_SALT_VERSION), 'python');
  const install = ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check'];
  await runChecked(python, [...install, '--target', join(dir, 'site'), join(dir, 'package')]);
  return join(dir, 'site');
}

let installed: Promise<string> | undefined;

/** Starts a Salt whose master, and only its master, has the extension. */
export async function startSaltWithExtension(options: SaltOptions = {}): Promise<SaltLab> {
  return startSalt({
    ...options,
    pythonPath: [await (installed ??= installExtension())],
    extraFileRoots: [SLS_DIR, ...(options.extraFileRoots ?? [])],
    masterConfig: {
      module_dirs: [SLS_DIR],
      reactor: [{ 'ext/requested': ['salt://ext/reactor.sls'] }],
      ...options.masterConfig,
    },
  });
}
