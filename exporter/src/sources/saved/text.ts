import { formatStamp, jidTime, type Micros, parseStamp } from '../../salt/clock.ts';
import type { SaltEvent } from '../../salt/event.ts';
import { BadEvent, isMap, nameOf, type SaltMap } from '../../salt/values.ts';
import { jobsInDump } from '../etcd/dump.ts';
import { type EtcdKey, keysOfV2, keysOfV3, SHARED_JID } from '../etcd/keys.ts';
import { LineSplitter } from '../lines.ts';
import type { SavedSink } from '../source.ts';
import { eventOf, planJob, type StoredJob } from '../stored/job.ts';
import { held } from '../stored/outputs.ts';
import { lengthOf, orderedRows, UNDATED } from '../stored/timing.ts';
import { readTextBlock } from './highstate-text.ts';
import { NOT_SALT_OUTPUT, noticeIn } from './notices.ts';
import { buildJobs } from './printed-jobs.ts';
import { PrintedRuns } from './printed-runs.ts';
import { type LineRange, overLimit, type TextRecord } from './records.ts';
import { fieldsOfSqlRow, isReturnRow, isSqlRow, jsonColumn } from './return-rows.ts';
import { type Producer, ProducerScanner } from './producers.ts';
import type { TextBlock } from './text-blocks.ts';
import { isDoubtful, unwrap } from './unwrap.ts';

/** Turns records into events. Those of a bus pass straight on; whole jobs are kept, to be put in order. */
class RecordReader {
  readonly etcdKeys: EtcdKey[] = [];
  readonly #sink: SavedSink;
  readonly #byProducer = new Map<Producer, PrintedRuns>();
  readonly #sqlJobs = new Map<string, StoredJob>();
  /** The runs of the producer whose record is being read. */
  #printed!: PrintedRuns;
  #skipping: (LineRange & { why: string }) | undefined;
  #latest: Micros = UNDATED;

  constructor(sink: SavedSink) {
    this.#sink = sink;
  }

  async read(records: [TextRecord, Producer][]): Promise<void> {
    for (const [record, producer] of records) {
      this.#printed = this.#byProducer.get(producer) ?? new PrintedRuns((lines, why) => this.#skip(lines, why));
      this.#byProducer.set(producer, this.#printed);
      if (record.kind === 'yaml') await this.#readYaml(record);
      else this.#read(record);
    }
  }

  /** The whole jobs that were found. */
  end(): StoredJob[] {
    for (const runs of this.#byProducer.values()) runs.endRun();
    this.#flushSkipped();
    const printed = buildJobs([...this.#byProducer].map(([{ words }, { jobs }]) => ({ words, jobs })));
    if (printed.length > 0) this.#sink.detected({ name: "a command's output", stored: true });
    return [...printed, ...this.#sqlJobs.values()];
  }

  #read(record: Exclude<TextRecord, { kind: 'yaml' }>): void {
    switch (record.kind) {
      case 'skipped':
        this.#skip(record, record.why);
        // Without this node, the rest of its run could pass for a success.
        if (record.node !== undefined) this.#printed.addUnreadable(record.node, record);
        return;
      case 'prose':
        return this.#prose(record.line, record);
      case 'text':
        return this.#text(record.block, record);
      case 'tagged':
        return this.#tagged(record.tag, record.value, record);
      case 'streamed':
        if (!this.#wrappedEvent('salt-api stream', record.value)) this.#skip(record, 'JSON that is not an event');
        return;
      case 'document':
        for (const value of [record.value].flat()) if (!this.#stored(value)) this.#output(value, record, 'JSON');
    }
  }

  #flushSkipped(): void {
    if (this.#skipping) this.#sink.skipped(this.#skipping.first, this.#skipping.last, this.#skipping.why);
    this.#skipping = undefined;
  }

  #skip({ first, last }: LineRange, why: string): void {
    const open = this.#skipping;
    if (open?.why !== why || first < open.first || first > open.last + 1) this.#flushSkipped();
    this.#skipping = { first: this.#skipping?.first ?? first, last, why };
  }

  #prose(line: string, lines: LineRange): void {
    const notice = noticeIn(line);
    if (notice?.says === 'absent') {
      return this.#printed.addReturns([{ node: notice.node, data: {}, shape: 'absent' }], lines);
    }
    if (notice?.says === 'command') this.#printed.noteCommand(notice.isTest);
    if (notice?.says === 'jid') return this.#printed.setJid(notice.jid, notice.startsRun);
    if (!notice) this.#printed.noteOtherText();
    if (notice?.says !== 'nothing') this.#skip(lines, NOT_SALT_OUTPUT);
  }

  #text(block: TextBlock, lines: LineRange): void {
    const [node, value] = readTextBlock(block);
    // A batch prints these two above each minion, as if they were minions.
    if (node === 'retcode' && typeof value === 'number') return;
    if (node === 'jid' && typeof value === 'string') return this.#printed.setJid(value);
    this.#output({ [node]: value }, lines, 'text', block.kind !== 'value');
  }

  async #readYaml(record: LineRange & { text: string }): Promise<void> {
    const { parseSaltYaml } = await import('../salt-yaml.ts');
    let value: unknown;
    try {
      value = parseSaltYaml(record.text);
    } catch (error) {
      const why = error instanceof BadEvent ? overLimit(error) : 'cut off, or not valid YAML';
      const node = /^(\S+):\n +(?:\? )?\w+_\|-/.exec(record.text)?.[1];
      return this.#read({ ...record, kind: 'skipped', why, node });
    }
    // A batch prints this above or below each minion.
    if (!/^retcode: \d+\s*$/.test(record.text)) this.#output(value, record, 'YAML');
  }

  /** JSON after other text: an event after its tag, or a document after a prefix such as a file's name. */
  #tagged(tag: string, value: unknown, lines: LineRange): void {
    if (!isMap(value)) return this.#skip(lines, NOT_SALT_OUTPUT);
    const isEvent = '_stamp' in value ? !isReturnRow(value) || /^\S*\/.*[^:]$/.test(tag) : tag.startsWith('salt/');
    if (isEvent) return void this.#event('state.event', { tag, data: value });
    if (this.#stored(value)) return;
    // A log line can end in JSON too, so here only what is surely Salt's output is read.
    const isOutput = unwrap(value).some((each) =>
      each.kind === 'returns' ? !each.returns.every(isDoubtful) : each.kind !== 'unknown',
    );
    if (isOutput) this.#output(value, lines, 'JSON');
    else if (/[\s:]/.test(tag)) this.#skip(lines, NOT_SALT_OUTPUT);
    else this.#event('state.event', { tag, data: value });
  }

  /** Reads an event, a return or keys, as a returner or a store keeps them. */
  #stored(value: unknown): boolean {
    if (!isMap(value)) return false;
    if (this.#wrappedEvent('JSON lines of events', value)) return true;
    if (isReturnRow(value)) return isSqlRow(value) ? this.#sqlRow(fieldsOfSqlRow(value)) : this.#return(value);
    if (isMap(value.node) && 'action' in value) return this.#keys(keysOfV2(value.node));
    return 'kvs' in value && this.#keys(keysOfV3(value.kvs));
  }

  #wrappedEvent(name: string, value: unknown): boolean {
    if (!isMap(value) || typeof value.tag !== 'string' || '_stamp' in value) return false;
    const data = jsonColumn(value.data);
    return isMap(data) && this.#event(name, { tag: value.tag, data });
  }

  #sqlRow(fields: SaltMap): boolean {
    const [jid, node] = [nameOf(fields.jid), nameOf(fields.id)];
    if (!jid || !node || jidTime(jid) === undefined) return this.#return(fields);
    this.#sink.detected({ name: 'SQL rows of returns', stored: true });
    const job = this.#sqlJobs.get(jid) ?? { jid, load: fields, minions: [], returns: [] };
    this.#sqlJobs.set(jid, job);
    job.minions!.push(node);
    job.returns.push(held(node, fields));
    return true;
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
    const next = this.#latest + lengthOf(orderedRows(fields.return)) + 1;
    const data = isUntimed ? { ...fields, _stamp: formatStamp(parseStamp(fields._stamp) ?? next) } : fields;
    const plan = planJob({ jid, load: fields, returns: [held(node, data)], hasInventedJid: jid === SHARED_JID });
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

  #output(value: unknown, lines: LineRange, format: string, isHighstate = false): void {
    for (const printed of unwrap(value, isHighstate)) {
      if (printed.kind === 'returns') this.#printed.addReturns(printed.returns, lines);
      else if (printed.kind === 'orchestration') this.#printed.addOrchestration(printed.output, lines);
      else if (printed.kind === 'jobs') this.#printed.addJobs(printed.jobs, lines);
      else this.#skip(lines, `${format} that is not an event, a return or the output of a run: ${printed.shape}`);
    }
  }
}

/** Reads a text in any saved form. Events go to the sink as they are found; whole jobs are returned. */
export async function readSavedText(
  chunks: AsyncIterable<Buffer>,
  sink: SavedSink,
  maxBytes: number,
): Promise<StoredJob[]> {
  const found: [TextRecord, Producer][] = [];
  const scanner = new ProducerScanner(maxBytes, (record, producer) => found.push([record, producer]));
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
  const printed = reader.end();
  return [...printed, ...jobsInDump(reader.etcdKeys, (error) => sink.badEvent(error))];
}
