import { MessageChannel } from 'node:worker_threads';

const { port1: closed } = new MessageChannel();
closed.close();

/**
 * Gives these bytes' memory back now. V8 lets tens of megabytes of dead buffers wait for a collection, in each thread.
 * Nothing may read them afterwards. A part of a larger buffer is left alone.
 */
export function free(all: Iterable<Uint8Array>): void {
  const own = [...all].filter(({ length, buffer }) => length > 0 && length === buffer.byteLength);
  // What is transferred to a closed port is dropped. Node 20 has no `ArrayBuffer.transfer`.
  if (own.length > 0) closed.postMessage(null, [...new Set(own.map(({ buffer }) => buffer as ArrayBuffer))]);
}
