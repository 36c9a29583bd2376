import { open } from 'node:fs/promises';
import { finished } from 'node:stream/promises';
import { Failure } from '../failure.ts';
import { printable } from '../printable.ts';
import { formatFrame } from '../salt/frames.ts';
import { sourceSettingsOf } from '../settings/parts.ts';
import type { Settings } from '../settings/table.ts';
import { openSource } from '../sources/open.ts';
import type { SourceSink } from '../sources/source.ts';
import { stopSignal } from './stop-signal.ts';
import { plural } from './terminal/text.ts';

/** The socket is never paused for the disk, so past this much unwritten data events are left out. */
const MAX_UNWRITTEN_BYTES = 512 * 1024 * 1024;

const say = (message: string): void => void process.stderr.write(`${printable(message)}\n`);

/** `saltscope record`. */
export async function record(settings: Settings, _flags: unknown, path: string): Promise<void> {
  const sources = await Promise.all(settings.source.map((url) => openSource(url, sourceSettingsOf(settings))));
  const file = await open(path, 'wx', 0o600).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EEXIST'
      ? new Failure(`${path} is there already`, 'Choose another name: a recording is never written over.')
      : new Failure(`cannot create ${path}: ${error.message}`);
  });
  const stream = file.createWriteStream();
  const failed = new AbortController();
  stream.on('error', () => failed.abort());
  const signal = AbortSignal.any([stopSignal(), failed.signal]);
  say(`Recording to ${path} until Ctrl-C.`);
  say('The file holds the bus as it is, and so can hold secrets: arguments, pillar and output. Only you can read it.');

  let saved = 0;
  let lost = 0;
  const sinkFor = (address: string): SourceSink => {
    let fault: string | undefined;
    return {
      event(event) {
        if (stream.writableLength > MAX_UNWRITTEN_BYTES) return void lost++;
        stream.write(formatFrame(event));
        saved++;
      },
      badEvent: (error) => (lost++, say(`Left out an event: ${error.message}`)),
      missed: (count) => void (lost += count),
      connected: () => ((fault = undefined), say(`Reading ${address}`)),
      disconnected(error) {
        if (error.message !== fault) say(`Waiting: ${error.advice}`);
        fault = error.message;
      },
    };
  };
  await Promise.all(sources.map((source) => source.run(sinkFor(source.address), signal)));
  await finished(stream.end()).catch((error: Error) => {
    throw new Failure(`cannot write ${path}: ${error.message}`, 'What was written before that can be replayed.');
  });
  say(
    `Saved ${plural(saved, 'event')}${lost > 0 ? `, and missed ${lost}` : ''}. See them with: saltscope replay ${path}`,
  );
}
