/** The files of the last `npm run release`. */
import { existsSync } from 'node:fs';
import manifest from '../../package.json';
import { fixture } from '../support/cli.ts';

export const RELEASE_DIR = fixture('../release/dist');
if (!existsSync(`${RELEASE_DIR}/SHA256SUMS`)) throw new Error('There is no release to test. Run "npm run release".');

export const VERSION = manifest.version;
export const DEB = `saltscope_${VERSION}-1_amd64.deb`;
export const RPM = `saltscope-${VERSION}-1.x86_64.rpm`;
export const TARBALL = `saltscope-${VERSION}-linux-x64.tar.gz`;
export const NPM_PACKAGE = `saltscope-${VERSION}.tgz`;
