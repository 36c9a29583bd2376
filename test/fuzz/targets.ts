/** Reads an input as the exporter does. Whatever this throws is a bug: bad input has to be refused. */
import { rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Pipeline } from '../../exporter/src/pipeline/pipeline.ts';
import { DEFAULT_TRACKER_SETTINGS } from '../../exporter/src/runs/settings.ts';
import type { SaltEvent } from '../../exporter/src/salt/event.ts';
import { DEFAULT_MAX_FRAME_BYTES, FrameReader, type FrameSink } from '../../exporter/src/salt/frames.ts';
import { DEFAULT_POLICY, Policy } from '../../exporter/src/salt/policy.ts';
import { BadEvent, isMap } from '../../exporter/src/salt/values.ts';
import { SETTINGS } from '../../exporter/src/settings/table.ts';
import { parseSaltJson } from '../../exporter/src/sources/salt-json.ts';
import { readSaved } from '../../exporter/src/sources/saved.ts';
import { SourceError } from '../../exporter/src/sources/source.ts';
import type { Input } from './inputs.ts';

const CHUNK_BYTES = 64 * 1024;
/** The scrubber reads only the start of a text, so it is given many, and no two the same. */
const SCRUBBED_LENGTH = 16_000;
const MORE = {
  exportArguments: ['0', 'pillar', 'mods'],
  exportChanges: ['stderr', 'stdout', 'diff', 'ret'],
  exportEventData: ['version', 'data'],
  exportCommands: true,
};
const NOW_MILLIS = Date.UTC(2026, 0, 15);

const ignore = (): void => undefined;

function unlessRefusal(error: unknown): void {
  if (!(error instanceof BadEvent || error instanceof SourceError)) throw error;
}

function pipelineSink(policy: Policy): FrameSink & { finish(): void } {
  const pipeline = new Pipeline({
    policy,
    tracker: { ...DEFAULT_TRACKER_SETTINGS, traceJobs: 'all' },
    spans: { budgetBytes: SETTINGS.traceBudget.read(SETTINGS.traceBudget.defaults), write: ignore },
    onRefused: ignore,
    onError: (_stage, error) => unlessRefusal(error),
  });
  // Every state is read only if an output wants it.
  pipeline.addOutputs({ stage: 'history', stateRunEnded: ignore });
  const { reader, tracker } = pipeline;
  return {
    event(event) {
      try {
        const fact = reader.read(event, NOW_MILLIS * 1000);
        if (fact) tracker.accept(fact, { master: 'salt', stored: false }, NOW_MILLIS);
      } catch (error) {
        unlessRefusal(error);
      }
    },
    badEvent: ignore,
    finish: () => tracker.closer.finish('the input ends'),
  };
}

async function readFile(bytes: Buffer, sink: FrameSink): Promise<void> {
  const path = join(tmpdir(), `saltscope-fuzz-${process.pid}`);
  writeFileSync(path, bytes);
  const savedSink = { ...sink, detected: ignore, skipped: ignore, progress: ignore, drained: () => Promise.resolve() };
  await readSaved(path, savedSink, { maxEventBytes: DEFAULT_MAX_FRAME_BYTES })
    .finally(() => rmSync(path))
    .catch(unlessRefusal);
}

/** Reads an input to its end. */
export async function read({ target, bytes, exportsMore }: Input): Promise<void> {
  const policy = new Policy({ ...DEFAULT_POLICY, ...(exportsMore && MORE) });
  const sink = pipelineSink(policy);
  if (target === 'socket') {
    const frames = new FrameReader(sink);
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) frames.push(bytes.subarray(at, at + CHUNK_BYTES));
    frames.end();
  } else if (target === 'salt-api') {
    for (const event of bytes.toString().split('\n').map(parseSaltJson))
      if (isMap(event)) sink.event(event as SaltEvent);
  } else if (target === 'saved') {
    await readFile(bytes, sink);
  } else {
    const whole = bytes.toString();
    for (let index = 0; index * SCRUBBED_LENGTH < whole.length; index++) {
      const text = `${whole.slice(0, SCRUBBED_LENGTH - 100)}${whole.slice(-50)} ${index}`;
      const states = { [`cmd_|-${text}_|-${text}_|-run`]: { result: false, name: text, comment: text } };
      sink.event({ tag: `salt/job/${index}/ret/web1`, data: { fun: 'state.apply', fun_args: [text], return: states } });
    }
  }
  sink.finish();
}
