/**
 * Compresses the JSON of a run's rows. Each is too short to compress alone, so deflate is given text that they resemble:
 * a fixed dictionary, followed by what is already known of the run. Both are part of the format.
 */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { RunSummary } from '../../progress/views.ts';
import { jobSpanId } from '../../trees/ids.ts';
import { bytesOf } from '../sql/connection.ts';
import { DICTIONARY } from './dictionary.ts';

/** Packs and unpacks values whose JSON resembles `context`. */
export class Packer {
  readonly #dictionary: Buffer;

  constructor(context: string) {
    this.#dictionary = Buffer.from(DICTIONARY + context);
  }

  pack(value: unknown): Buffer {
    return deflateRawSync(JSON.stringify(value), { dictionary: this.#dictionary, chunkSize: 1024 });
  }

  unpack<T>(packed: ArrayBuffer | Uint8Array): T {
    return JSON.parse(
      inflateRawSync(bytesOf(packed), { dictionary: this.#dictionary, chunkSize: 4096 }).toString(),
    ) as T;
  }
}

/** The packer of a run's summary, from the columns beside it. */
export const summaryPacker = (traceId: string, started: number, ended: number): Packer =>
  new Packer(
    `","traceId":"${traceId}","kind":"job","name":"],"startTime":${started},"endTime":${ended},"expectedEndTime`,
  );

/** The packer of a run's tree and nodes. It uses only what a late return cannot change. */
export const runPacker = ({ jid, name, master, traceId, startTime, endTime }: RunSummary): Packer =>
  new Packer(
    JSON.stringify({
      run: jid,
      orchestration: name,
      master,
      traceId,
      spanId: jobSpanId(jid),
      event: null,
      startTime,
      endTime,
    }),
  );
