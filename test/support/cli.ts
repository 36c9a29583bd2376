import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { EXPORTER_ENTRY } from '../../demo/exporter.ts';

/** The path of a file in `test`. */
export const fixture = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Starts the built command, with none of this process's settings. */
export function startCli(args: string[], env: Record<string, string> = {}, input?: string | Buffer) {
  const child = spawn(process.execPath, [EXPORTER_ENTRY, ...args], {
    env: { PATH: process.env.PATH, TZ: 'UTC', ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => undefined).end(input);
  const ended = once(child, 'close').then(([code]) => ({ code: code as number, ...output }));
  return { child, output, ended };
}

/** Runs the built command to its end. */
export const cli = (...args: Parameters<typeof startCli>) => startCli(...args).ended;
