import { createHash } from 'node:crypto';
import type { BusEvent } from '../../lab/bus.ts';
import type { CommandResult } from '../../lab/processes.ts';
import type { SaltLab } from '../../lab/salt.ts';

type Data = BusEvent['data'];

/** A step's row in Salt's final return. */
export interface Row {
  __id__: string;
  __jid__?: string;
  __run_num__: number;
  result: boolean | null;
  changes: Data;
  comment: string;
  warnings?: string[];
}

/** What the bus said while something ran. */
export class Observed {
  readonly events: BusEvent[];

  constructor(events: BusEvent[]) {
    this.events = events;
  }

  /** The data of the events whose tag starts so. */
  under(prefix: string): Data[] {
    return this.events.filter(({ tag }) => tag.startsWith(prefix)).map(({ data }) => data);
  }

  /** The first runner job. */
  get jid(): string {
    return String(this.events.find(({ tag }) => /^salt\/run\/\d+\/new$/.test(tag))?.data.jid);
  }

  /** The jobs published to minions. */
  published(): Data[] {
    return this.events.filter(({ tag }) => /^salt\/job\/\d+\/new$/.test(tag)).map(({ data }) => data);
  }

  /** The returns of a job of any kind. */
  returns(jid: unknown): Data[] {
    return ['job', 'run', 'wheel'].flatMap((family) => this.under(`salt/${family}/${String(jid)}/ret`));
  }

  /** Salt's final return of a run, by state key. */
  rows(jid = this.jid): Record<string, Row> {
    const { data } = this.returns(jid)[0]?.return as { data: Record<string, Record<string, Row>> };
    return Object.values(data)[0]!;
  }

  /** A step's row in Salt's final return. */
  row(id: string, jid = this.jid): Row {
    return Object.values(this.rows(jid)).find((row) => row.__id__ === id)!;
  }

  /** The announcements of one kind in a run, or only those about the step with this ID. */
  announced(what: 'plan' | 'start' | 'job' | 'end', id?: string, jid = this.jid): Data[] {
    const all = this.under(`salt/run/${jid}/saltscope/${what}`);
    return all.filter(({ step }) => id === undefined || idOf(step) === id);
  }
}

/** The trace of a top-level run. */
export const traceIdOf = (jid: string): string => createHash('sha256').update(jid).digest('hex').slice(0, 32);

/** The ID in a state key. */
export const idOf = (key: unknown): string | undefined => String(key).split('_|-')[1];

/** Runs `salt-run` with JSON output, and watches the bus until its job has returned there. */
export async function observeRun(salt: SaltLab, ...args: string[]): Promise<Observed & CommandResult> {
  const bus = await salt.tapBus();
  try {
    const result = await salt.saltRun([...args, '--out=json']);
    const { data } = await bus.waitForTag(/^salt\/run\/\d+\/new$/, 10_000);
    await bus.waitForTag(`salt/run/${String(data.jid)}/ret`);
    return Object.assign(new Observed(bus.events()), result);
  } finally {
    bus.close();
  }
}

const VARIES = new Set(['__jid__', 'start_time', 'duration', 'pid']);

/** A return without what differs between any two runs: jids, times, the order of minions, and a traceback's frames. */
export function comparable(json: string): unknown {
  return JSON.parse(json.slice(json.indexOf('{')), (key, value: unknown) => {
    if (VARIES.has(key)) return undefined;
    if (key !== 'comment' || typeof value !== 'string') return value;
    const words = value.replace(/^ .*$/gm, '').split(/[\s,.]+/);
    return words.sort().join(' ');
  });
}
