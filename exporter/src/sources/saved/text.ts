import { formatStamp, jidTime, type Micros, parseStamp } from '../../salt/clock.ts';
import type { SaltEvent } from '../../salt/event.ts';
import { BadEvent, isMap, nameOf, type SaltMap } from '../../salt/values.ts';
import { type EtcdKey, jobsInKeys, keysOfV2, keysOfV3, SHARED_JID } from '../etcd/keys.ts';
import { LineSplitter } from '../lines.ts';
import type { SavedSink } from '../source.ts';
import { eventOf, planJob, type StoredJob } from '../stored/job.ts';
import { readOutput } from '../stored/outputs.ts';
import { lengthOf, statesOf, UNDATED } from '../stored/timing.ts';
import { type LineRange, RecordScanner, type TextRecord } from './records.ts';

/** Turns records into events. Those of a bus pass straight on; whole jobs are kept, to be put in order. */
class RecordReader {
  readonly jobs: StoredJob[] = [];
  readonly etcdKeys: EtcdKey[] = [];
  readonly #sink: SavedSink;
  #skipping: (LineRange & { why: string }) | undefined;
  #latest: Micros = UNDATED;

  constructor(sink: SavedSink) {
    this.#sink = sink;
  }

  async read(records: TextRecord[]): Promise<void> {
    for (const record of records) {
      if (record.kind === 'skipped') this.#skip(record, record.why);
      else if (record.kind === 'yaml') await this.#readYaml(record);
      else if (this.#understands(record)) this.flushSkipped();
      else this.#skip(record, 'JSON that is not an event, a return or the output of a run');
    }
  }

  flushSkipped(): void {
    if (this.#skipping) this.#sink.skipped(this.#skipping.first, this.#skipping.last, this.#skipping.why);
    this.#skipping = undefined;
  }

  #skip({ first, last }: LineRange, why: string): void {
    if (this.#skipping?.why !== why || this.#skipping.last + 1 !== first) this.flushSkipped();
    this.#skipping = { first: this.#skipping?.first ?? first, last, why };
  }

  async #readYaml(record: LineRange & { text: string }): Promise<void> {
    const { parseSaltYaml } = await import('../salt-yaml.ts');
    let value: unknown;
    try {
      value = parseSaltYaml(record.text);
    } catch {
      return this.#skip(record, 'cut off, or not valid YAML');
    }
    if (!this.#output(value)) this.#skip(record, 'cut off, or YAML that is not the output of an orchestration');
  }

  #understands(record: Exclude<TextRecord, { kind: 'skipped' | 'yaml' }>): boolean {
    switch (record.kind) {
      case 'tagged':
        // A log line can end in JSON too, but has no stamp in it.
        if (!isMap(record.value) || (/\s/.test(record.tag) && !('_stamp' in record.value))) return false;
        return this.#event('state.event', { tag: record.tag, data: record.value });
      case 'streamed':
        return this.#wrappedEvent('salt-api stream', record.value);
      case 'document':
        return [record.value].flat().filter((value) => this.#document(value)).length > 0;
    }
  }

  #document(value: unknown): boolean {
    if (!isMap(value)) return false;
    if (this.#wrappedEvent('JSON lines of events', value)) return true;
    if ('return' in value && 'jid' in value && 'id' in value) return this.#return(value);
    if (isMap(value.node) && 'action' in value) return this.#keys(keysOfV2(value.node));
    if ('kvs' in value) return this.#keys(keysOfV3(value.kvs));
    return this.#output(value);
  }

  #wrappedEvent(name: string, value: unknown): boolean {
    if (!isMap(value) || typeof value.tag !== 'string' || !isMap(value.data) || '_stamp' in value) return false;
    return this.#event(name, { tag: value.tag, data: value.data });
  }

  #event(name: string, event: SaltEvent): true {
    this.#sink.detected({ name, stored: false });
    this.#sink.event(event);
    return true;
  }

  /** A returner's line. Other minions' lines may follow at any distance, so it says nothing of the job's start. */
  #return(fields: SaltMap): boolean {
    const [jid, node] = [nameOf(fields.jid), nameOf(fields.id)];
    if (!jid || !node) return false;
    // Only its time tells one job under `req` from another, and a minion's own file has none.
    const isUntimed = jid === SHARED_JID || jidTime(jid) === undefined;
    const next = this.#latest + lengthOf(statesOf(fields.return)) + 1;
    const data = isUntimed ? { ...fields, _stamp: formatStamp(parseStamp(fields._stamp) ?? next) } : fields;
    const plan = planJob({ jid, load: fields, returns: [{ node, read: () => data }] });
    this.#latest = Math.max(this.#latest, plan.end);
    this.#sink.detected({ name: 'JSON lines of returns', stored: true });
    for (const event of plan.events.map(eventOf)) {
      if (event && event.tag !== `salt/job/${jid}/new`) this.#sink.event(event);
    }
    return true;
  }

  #keys(keys: EtcdKey[]): true {
    this.#sink.detected({ name: "etcd's keys", stored: true });
    for (const key of keys) this.etcdKeys.push(key);
    return true;
  }

  #output(value: unknown): boolean {
    const output = readOutput(value);
    if (!output) return false;
    this.#sink.detected({ name: output.name, stored: true });
    for (const job of output.jobs) this.jobs.push(job);
    return true;
  }
}

/** Reads a text in any saved form. Events go to the sink as they are found; whole jobs are returned. */
export async function readText(chunks: AsyncIterable<Buffer>, sink: SavedSink, maxBytes: number): Promise<StoredJob[]> {
  const found: TextRecord[] = [];
  const scanner = new RecordScanner(maxBytes, (record) => found.push(record));
  const lines = new LineSplitter(maxBytes, (line) => scanner.line(line));
  const reader = new RecordReader(sink);
  for await (const chunk of chunks) {
    lines.push(chunk);
    await reader.read(found.splice(0));
    await sink.drained();
  }
  lines.end();
  scanner.end();
  await reader.read(found);
  reader.flushSkipped();

  const { jobs, partial } = jobsInKeys(reader.etcdKeys);
  for (const { jid, node } of partial) {
    sink.badEvent(new BadEvent('bad_data', `the return of ${node} for job ${jid} was half written or half expired`));
  }
  return [...reader.jobs, ...jobs];
}
