import { open } from 'node:fs/promises';
import { finished } from 'node:stream/promises';
import { plural } from '../contract/wording/runs.ts';
import { Failure } from '../failure.ts';
import { printable } from '../printable.ts';
import { formatFrame } from '../salt/frames.ts';
import { sourceSettingsOf } from '../settings/parts.ts';
import type { Settings } from '../settings/table.ts';
import { openSource } from '../sources/open.ts';
import type { SourceSink } from '../sources/source.ts';
import { stopSignal } from './stop-signal.ts';

/** The socket is never paused for the disk, so past this much unwritten data events are dropped. */
const MAX_UNWRITTEN_BYTES = 512 * 1024 * 1024;

const printStatus = (message: string): void => void process.stderr.write(`${printable(message)}\n`);

/** `saltscope record`. */
export async function recordCommand(settings: Settings, _flags: unknown, path: string): Promise<void> {
  const sources = await Promise.all(settings.source.map((url) => openSource(url, sourceSettingsOf(settings))));
  const file = await open(path, 'wx', 0o600).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EEXIST'
      ? new Failure(`${path} already exists`, 'Choose another name: a recording is never overwritten.')
      : new Failure(`cannot create ${path}: ${error.message}`);
  });
  const stream = file.createWriteStream();
  const failed = new AbortController();
  stream.on('error', () => failed.abort());
  const signal = AbortSignal.any([stopSignal(), failed.signal]);
  printStatus(`Recording to ${path} until Ctrl-C.`);
  printStatus(
    'The file holds the bus as it is, and so can hold secrets: arguments, pillar and output. Only you can read it.',
  );

  let saved = 0;
  let lost = 0;
  const sinkFor = (address: string): SourceSink => {
    let lastError: string | undefined;
    return {
      event(event) {
        if (stream.writableLength > MAX_UNWRITTEN_BYTES) return void lost++;
        stream.write(formatFrame(event));
        saved++;
      },
      badEvent: (error) => (lost++, printStatus(`Skipped an event: ${error.message}`)),
      missed: (count) => void (lost += count),
      connected: () => ((lastError = undefined), printStatus(`Reading ${address}`)),
      disconnected(error) {
        if (error.message !== lastError) printStatus(`Waiting: ${error.advice}`);
        lastError = error.message;
      },
    };
  };
  await Promise.all(sources.map((source) => source.run(sinkFor(source.address), signal)));
  await finished(stream.end()).catch((error: Error) => {
    throw new Failure(`cannot write ${path}: ${error.message}`, 'What was written before that can be replayed.');
  });
  printStatus(
    `Saved ${plural(saved, 'event')}${lost > 0 ? `, and missed ${lost}` : ''}. See them with: saltscope replay ${path}`,
  );
}
