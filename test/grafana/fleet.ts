import type { BusEvent } from '../lab/bus.ts';
import { toStamp } from '../lab/played-bus.ts';

const STATES = ['fetch release', 'write config', 'restart service', 'check health'];

/** The events of an orchestration on more nodes than a lab can run, in the shapes of the recorded ones. */
export class FleetRun {
  readonly nodes: string[];
  private lastJid = 0n;
  private readonly jid = this.newJid();
  private jobJid = '';

  constructor(count: number) {
    this.nodes = Array.from({ length: count }, (_, index) => `web${index + 1}.dc${(index % 3) + 1}`);
  }

  /** The run starts. */
  start(sls: string): BusEvent {
    const { jid } = this;
    const data = { fun: 'runner.state.orchestrate', jid, user: 'root', fun_args: [sls, { orchestration_jid: jid }] };
    return this.event(`salt/run/${jid}/new`, data);
  }

  /** A step sends a state job to every node. */
  step(name: string, sls: string): BusEvent[] {
    const jid = (this.jobJid = this.newJid());
    const kwarg = { queue: false, concurrent: false };
    const args = { arg: [sls], kwarg, ret: '', timeout: null, tgt_type: 'glob', ssh: false, expect_minions: true };
    const arg = [sls, { __kwarg__: true, ...kwarg }];
    const job = { jid, tgt_type: 'glob', tgt: '*', user: 'root', fun: 'state.sls', arg, minions: this.nodes };
    return [
      this.event(`salt/run/${this.jid}/args`, { type: 'state', tgt: '*', name, args }),
      this.event(`salt/job/${jid}/new`, { ...job, missing: [] }),
    ];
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

  private state(index: number, failure?: string): object {
    const name = STATES[index];
    const timing = { start_time: toStamp(Date.now() - 50).slice(11), duration: 10 };
    return { name, __id__: name, __run_num__: index, result: !failure, comment: failure ?? '', changes: {}, ...timing };
  }

  private event(tag: string, data: object): BusEvent {
    return { tag, data: { ...data, _stamp: toStamp(Date.now()) } };
  }

  private newJid(): string {
    const now = BigInt(toStamp(Date.now()).replace(/\D/g, ''));
    this.lastJid = now > this.lastJid ? now : this.lastJid + 1n;
    return String(this.lastJid);
  }
}
