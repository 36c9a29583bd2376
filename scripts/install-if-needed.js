// Lets `npm test` and `npm run demo` work on a fresh clone. It is plain JavaScript, as nothing is installed yet.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const ROOT = new URL('..', import.meta.url);

/** @type {(file: string) => Record<string, { version?: string, optional?: boolean }>} */
const packagesIn = (file) => {
  const url = new URL(file, ROOT);
  return existsSync(url) ? JSON.parse(readFileSync(url, 'utf8')).packages : {};
};

const installed = packagesIn('node_modules/.package-lock.json');
const lacksSome = Object.entries(packagesIn('package-lock.json')).some(
  ([path, { version, optional }]) => path !== '' && !optional && installed[path]?.version !== version,
);

if (lacksSome) {
  console.error('Installing packages. This takes about a minute, once.');
  execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error', {
    cwd: ROOT,
    stdio: 'inherit',
  });
}
