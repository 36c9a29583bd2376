import { createReadStream } from 'node:fs';
import type { Micros } from '../salt/clock.ts';
import { FrameReader, type FrameSink } from '../salt/frames.ts';
import type { SourceSettings } from './source.ts';

/** Where a saved run's events go. */
export interface SavedSink extends FrameSink {
  /** Names the form of the input before its first event. `stored` is as for a `Source`. */
  detected(form: { name: string; stored: boolean }): void;
  /** Text that was passed over, such as a shell prompt or a cut-off line. Lines count from 1. */
  skipped(firstLine: number, lastLine: number, why: string): void;
  /** How far a long read has got, in any one unit. */
  progress(done: number, total: number): void;
  /** Awaited between chunks, so that a large file does not outrun the output. */
  drained(): Promise<void>;
}

/** Which runs of a store to read. The sub-jobs of a chosen run come with it. */
export interface Selection {
  jids?: readonly string[];
  since?: Micros;
  until?: Micros;
}

/** Reads a saved run. `-` is standard input. */
export async function readSaved(path: string, sink: SavedSink, settings: SourceSettings & Selection): Promise<void> {
  sink.detected({ name: 'recording', stored: false });
  const frames = new FrameReader(sink, settings.maxEventBytes);
  for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
    frames.push(chunk as Buffer);
    await sink.drained();
  }
  frames.end();
}
