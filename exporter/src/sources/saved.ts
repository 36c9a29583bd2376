import { createReadStream } from 'node:fs';
import { FrameReader, type FrameSink } from '../salt/frames.ts';
import type { SourceSettings } from './source.ts';

/** Where a saved run's events go. */
export interface SavedSink extends FrameSink {
  /** Names the form of the input before its first event. `stored` is as for a `Source`. */
  detected(form: { name: string; stored: boolean }): void;
  /** Awaited between chunks, so that a large file does not outrun the output. */
  drained(): Promise<void>;
}

/** Reads a saved run. `-` is standard input. */
export async function readSaved(path: string, sink: SavedSink, settings: SourceSettings): Promise<void> {
  sink.detected({ name: 'recording', stored: false });
  const frames = new FrameReader(sink, settings.maxEventBytes);
  for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
    frames.push(chunk as Buffer);
    await sink.drained();
  }
  frames.end();
}
