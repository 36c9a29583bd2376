import type { BusEvent } from '../lab/bus.ts';
import { toStamp } from '../lab/played-bus.ts';

const STATES = ['fetch release', 'write config', 'restart service', 'check health'];
const KWARG = { queue: false, concurrent: false };
const BATCH_POLL_MILLIS = 50;

/** How long a node takes for a step, and why it fails, if it does. */
interface NodeResult {
  millis: number;
  failure?: string;
}

/** The events of an orchestration on more nodes than a lab can run, in the shapes of the recorded ones. */
export class FleetRun {
  readonly nodes: string[];
  /** When the next event happens. Undefined is now. */
  time: number | undefined;
  private lastJid = 0n;
  private readonly jid = this.newJid();
  private jobJid = '';

  constructor(count: number, nameOf = (index: number) => `web${index + 1}.dc${(index % 3) + 1}`) {
    this.nodes = Array.from({ length: count }, (_, index) => nameOf(index));
  }

  /** The run starts. */
  start(sls: string): BusEvent {
    const { jid } = this;
    const data = { fun: 'runner.state.orchestrate', jid, user: 'root', fun_args: [sls, { orchestration_jid: jid }] };
    return this.event(`salt/run/${jid}/new`, data);
  }

  /** A step sends a state job to every node. */
  step(name: string, sls: string): BusEvent[] {
    return [this.dispatch(name, sls), this.job('state.sls', [sls, { __kwarg__: true, ...KWARG }])];
  }

  /**
   * A whole step on `size` nodes at a time, from `time` on, which it moves to the step's end. As in Salt 3006, a ping comes
   * first, and then a job for the nodes that the last returns made room for.
   */
  batchedStep(name: string, sls: string, size: number, resultOf: (index: number) => NodeResult): BusEvent[] {
    const events = [this.dispatch(name, sls, { batch: String(size) }), this.job('test.ping', [])];
    const pong = { cmd: '_return', jid: this.jobJid, fun: 'test.ping', success: true, retcode: 0, return: true };
    for (const id of this.nodes) events.push(this.event(`salt/job/${this.jobJid}/ret/${id}`, { ...pong, id }));
    let running: { id: string; jid: string; end: number; failure?: string }[] = [];
    for (let next = 0; next < this.nodes.length || running.length > 0;) {
      const batch = this.nodes.slice(next, next + size - running.length);
      this.time = (this.time ?? Date.now()) + BATCH_POLL_MILLIS;
      if (batch.length > 0) events.push(this.job('state.sls', [sls, { __kwarg__: true, ...KWARG }], batch));
      for (const id of batch) {
        const { millis, failure } = resultOf(next++);
        running.push({ id, jid: this.jobJid, end: this.time + millis, failure });
      }
      running.sort((a, b) => a.end - b.end);
      const returned = running.filter(({ end }) => end <= running[0]!.end + BATCH_POLL_MILLIS);
      running = running.slice(returned.length);
      for (const { id, jid, end, failure } of returned) {
        [this.jobJid, this.time] = [jid, end];
        events.push(this.answer(id, failure));
      }
    }
    return events;
  }

  /** A node finishes one state of the step. */
  progress(id: string, index: number): BusEvent {
    const tag = `salt/job/${this.jobJid}/prog/${id}/${index}`;
    const data = { ret: this.state(index), len: STATES.length };
    return this.event(tag, { id, tag, data, cmd: '_minion_event', jid: this.jobJid });
  }

  /** A node finishes the step, with a `failure` in its last state if one is given. */
  answer(id: string, failure?: string): BusEvent {
    const states = STATES.map((name, index): [string, object] => [
      `cmd_|-${name}_|-${name}_|-run`,
      this.state(index, index === STATES.length - 1 ? failure : undefined),
    ]);
    const result = { success: !failure, retcode: failure ? 2 : 0, return: Object.fromEntries(states) };
    const data = { cmd: '_return', id, jid: this.jobJid, fun: 'state.sls', out: 'highstate', ...result };
    return this.event(`salt/job/${this.jobJid}/ret/${id}`, data);
  }

  private dispatch(name: string, sls: string, more: object = {}): BusEvent {
    const options = { ret: '', timeout: null, tgt_type: 'glob', ssh: false, expect_minions: true, ...more };
    const args = { arg: [sls], kwarg: KWARG, ...options };
    return this.event(`salt/run/${this.jid}/args`, { type: 'state', tgt: '*', name, args });
  }

  private job(fun: string, arg: unknown[], list?: string[]): BusEvent {
    const jid = (this.jobJid = this.newJid());
    const target = list ? { tgt_type: 'list', tgt: list } : { tgt_type: 'glob', tgt: '*' };
    const job = { jid, ...target, user: 'root', fun, arg, minions: list ?? this.nodes, missing: [] };
    return this.event(`salt/job/${jid}/new`, job);
  }

  private state(index: number, failure?: string): object {
    const name = STATES[index];
    const timing = { start_time: toStamp((this.time ?? Date.now()) - 50).slice(11), duration: 10 };
    return { name, __id__: name, __run_num__: index, result: !failure, comment: failure ?? '', changes: {}, ...timing };
  }

  private event(tag: string, data: object): BusEvent {
    return { tag, data: { ...data, _stamp: toStamp(this.time ?? Date.now()) } };
  }

  private newJid(): string {
    const now = BigInt(toStamp(this.time ?? Date.now()).replace(/\D/g, ''));
    this.lastJid = now > this.lastJid ? now : this.lastJid + 1n;
    return String(this.lastJid);
  }
}
