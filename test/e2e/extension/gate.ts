import { closeSync, constants, openSync } from 'node:fs';
import { runChecked, waitFor } from '../../lab/processes.ts';

/** A named pipe, which holds up whoever reads it. */
export interface Gate {
  path: string;
  /** Returns once a reader is held. */
  reached(): Promise<void>;
  /** Lets the reader go on. */
  open(): void;
}

/** Makes a closed gate. */
export async function makeGate(path: string): Promise<Gate> {
  await runChecked('mkfifo', [path]);
  // Opened so, it throws until somebody reads.
  const openWriter = (): number => openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
  let writer: number;
  return {
    path,
    reached: async () => void (writer = await waitFor(`a reader of ${path}`, openWriter)),
    open: () => closeSync(writer),
  };
}
