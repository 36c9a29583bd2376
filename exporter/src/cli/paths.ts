import { type Stats, statSync } from 'node:fs';

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Whether an argument names a saved run, and not a run's id. "-" is standard input. */
export const isPath = (argument: string): boolean => /^-?$|[/.]/.test(argument) || statOf(argument) !== undefined;

export const isFolder = (path: string): boolean => statOf(path)?.isDirectory() === true;

/** A path as a message names it. */
export const nameOfPath = (path: string): string => (path === '-' ? 'standard input' : path);
