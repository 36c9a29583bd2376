import type { LogRecord } from '../../exporter/src/logs/record.ts';
import { LogRecorder, type RecorderConfig } from '../../exporter/src/logs/recorder.ts';
import { HELD } from '../../exporter/src/store/records/logs.ts';
import type { BusEvent } from '../lab/bus.ts';
import { Player } from './player.ts';

/** A player with logs on. Its recorder sweeps after each event, and can be replaced as by a restart. */
export class LoggedPlayer extends Player {
  readonly records: LogRecord[] = [];
  /** What the data folder would hold. */
  readonly held = new Map<number, string>();
  readonly #output = {};
  #nextId = 0;
  #recorder!: LogRecorder;

  constructor(...options: ConstructorParameters<typeof Player>) {
    super(...options);
    this.restart();
    const hooks = ['stateRunEnded', 'returnedLate', 'eventFired', 'chunkExported'];
    for (const hook of hooks) this.#output[hook] = (...args) => this.#recorder[hook](...args);
    this.pipeline.addOutputs({ stage: 'logs', ...this.#output });
  }

  /** Goes on with a recorder that knows only what was saved. */
  restart(config: Partial<RecorderConfig> = {}): this {
    this.#recorder = new LogRecorder({
      state: this.tracker.state,
      sendsSpans: true,
      onError(error) {
        throw error;
      },
      write: (records) => records.forEach((record) => this.records.push(record)),
      store: {
        add: (held) => (this.held.set(this.#nextId, JSON.stringify(HELD.encode([held]))), this.#nextId++),
        remove: (id) => this.held.delete(id),
      },
      ...config,
    });
    for (const [id, text] of this.held) this.#recorder.restore(HELD.decode(JSON.parse(text))[0]!, id);
    return this;
  }

  override play(events: BusEvent[], master?: string): this {
    for (const event of events) super.play([event], master).#recorder.sweep(this.now);
    return this;
  }

  override wait(millis: number): this {
    super.wait(millis).#recorder.sweep(this.now);
    return this;
  }

  writePostponed(isTimeUp: () => boolean): boolean {
    return this.#recorder.writePostponed(isTimeUp);
  }

  named(prefix: string): LogRecord[] {
    return this.records.filter(({ name }) => name.startsWith(prefix));
  }
}
