import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BusEvent, BusTap } from '../bus.ts';
import type { SaltLab } from '../salt.ts';
import type { Expected } from './expected.ts';

const PILLAR_SECRET = 'CANARY-7f3a';

/** Something to do with Salt while its bus is recorded. */
export interface Scenario {
  play(salt: SaltLab, bus: BusTap): Promise<unknown>;
  /** Adds what only the one who started the jobs knows. */
  amend?(expected: Expected, events: BusEvent[]): void;
  /** Also write `<name>-unfinished`, cut off before the last run's return. */
  unfinished?: boolean;
}

/** The argument that gives `salt-run` this pillar. */
export const pillar = (values: object): string => `pillar=${JSON.stringify(values)}`;

/** Runs `salt-run state.orchestrate`. */
export const orchestrate = (...args: string[]): Scenario => ({
  play: (salt) => salt.saltRun(['state.orchestrate', ...args]),
});

const throughApi = (mods: string, ...pillars: object[]): Scenario => ({
  async play({ api }, bus) {
    const jids = await Promise.all(pillars.map((each) => api.runnerAsync('state.orchestrate', { mods, pillar: each })));
    for (const jid of jids) await bus.waitForTag(`salt/run/${jid}/ret`);
  },
});

const FIRST_JOB = /^salt\/job\/\d+\/new$/;

const adhoc: Scenario = {
  async play(salt) {
    const binaryFile = join(salt.dir, 'binary');
    writeFileSync(binaryFile, Buffer.from([0x7f, 0x00, 0xff, 0xfe, 0x0a, 0x0a, 0x82]));
    await salt.salt(['*', 'state.apply']);
    await salt.salt(['web*', 'state.apply', 'app.flaky']);
    await salt.salt(['web1', 'state.apply', 'app.broken']);
    await salt.salt(['web1', 'cmd.run', 'exit 3', 'python_shell=False']);
    await salt.salt(['web1', 'no.such']);
    await salt.salt(['web1', 'test.ping', '--metadata', '{release: 1.4.2}']);
    await salt.saltCall('db1', ['state.apply', 'app.migrate']);
    await salt.salt(['web1', 'cmd.run', String.raw`printf '\xff\xfe'`, 'python_shell=True', 'shell=/bin/bash']);
    await salt.salt(['web1', 'file.read', binaryFile, 'binary=True']);
  },
};

/** The scenarios that are recorded on every version, by the name of their file. */
export const SCENARIOS: Record<string, Scenario> = {
  ordered: orchestrate('orch.ordered'),
  'failing-rollback': orchestrate('orch.failing'),
  nested: orchestrate('orch.nested'),
  batch: orchestrate('orch.batch'),
  'step-kinds': orchestrate('orch.kinds'),
  parallel: orchestrate('orch.parallel'),
  'parallel-nested': orchestrate('orch.twins'),
  'parallel-states': orchestrate('orch.parallel_states'),
  'bad-steps': orchestrate('orch.nomatch'),
  unrenderable: orchestrate('orch.unrenderable'),
  'dry-run': orchestrate('orch.ordered', 'test=True'),
  'slow-step': orchestrate('orch.slow'),
  'retry-subset-wait': orchestrate('orch.retry'),
  'retry-succeeds': orchestrate('orch.second_try'),
  milestones: orchestrate(
    'orch.milestones',
    pillar({ orchestrate: { node_name: 'web2' }, metadata: { release: '1.4.2' } }),
  ),
  secret: {
    ...orchestrate('orch.secret', pillar({ db_password: PILLAR_SECRET })),
    amend: (expected) => void expected.secrets.push(PILLAR_SECRET),
  },
  'api-async': throughApi('orch.deploy_node', { node: 'web1' }),
  'api-nested': { ...throughApi('orch.stage', { node: 'web1' }), unfinished: true },
  'api-concurrent': throughApi('orch.deploy_node', { node: 'web1' }, { node: 'web2' }),
  'api-milestones': throughApi('orch.milestones', { orchestrate: { node_name: 'web1' } }),
  'concurrent-identical': {
    play: (salt) => Promise.all([1, 2].map(() => salt.saltRun(['state.orchestrate', 'orch.same']))),
  },
  reactor: {
    async play(salt, bus) {
      await salt.saltCall('web1', ['event.send', 'shop/release/requested', 'version=1.4.2']);
      await bus.waitForTag(/^salt\/run\/\d+\/ret$/);
    },
  },
  bystander: {
    async play(salt, bus) {
      const run = salt.saltRun(['state.orchestrate', 'orch.slow']);
      await bus.waitForTag(FIRST_JOB);
      await Promise.all([run, salt.salt(['db1', 'test.ping']), salt.salt(['web*', 'test.sleep', '1'])]);
    },
    unfinished: true,
  },
  killed: {
    async play(salt, bus) {
      const kill = new AbortController();
      const run = salt.saltRun(['state.orchestrate', 'orch.slow'], { signal: kill.signal });
      const { data } = await bus.waitForTag(FIRST_JOB);
      kill.abort();
      await Promise.all([run, bus.waitForTag(`salt/job/${String(data.jid)}/ret/web1`)]);
    },
    amend(expected) {
      const [run = ''] = Object.keys(expected.runs);
      for (const job of expected.alone.splice(0)) expected.trace_of[job] = run;
    },
  },
  'runner-in-runner': {
    play: (salt) => salt.saltRun(['salt.cmd', 'saltutil.runner', 'config.get', '[id]']),
    amend(expected, events) {
      const started = events.filter(({ tag }) => /^salt\/run\/\d+\/new$/.test(tag));
      const [outer, inner] = started.map(({ data }) => String(data.jid));
      if (!outer || !inner) throw new Error('Salt did not announce both runners');
      expected.trace_of[inner] = outer;
    },
  },
  adhoc,
  'adhoc-batch': {
    play: (salt) => salt.salt(['web*', 'state.apply', 'app.install', '--batch-size', '2']),
    // Nothing on the bus says whether the probe and the slices of a batch from the command line belong together.
    amend(expected, events) {
      expected.alone = [];
      for (const { data } of events) if (data.fun === 'test.ping') delete expected.nodes[String(data.jid)];
    },
  },
  scheduled: {
    async play(salt, bus) {
      const job = ['function=state.apply', 'job_args=[app.migrate]', 'seconds=5', 'persist=False'];
      await salt.salt(['db1', 'schedule.add', 'nightly', ...job]);
      await bus.waitFor('the scheduled job', ({ data }) => data.schedule === 'nightly');
      await salt.salt(['db1', 'schedule.delete', 'nightly', 'persist=False']);
    },
  },
  'dead-minion': {
    async play(salt, bus) {
      salt.minion('web3').signal('SIGSTOP');
      await salt.saltRun(['state.orchestrate', 'orch.dead']);
      salt.minion('web3').signal('SIGCONT');
      const { data } = await bus.waitForTag(FIRST_JOB);
      await bus.waitForTag(`salt/job/${String(data.jid)}/ret/web3`);
    },
  },
};

/** The scenarios that need Salt 3008. */
export const SCENARIOS_3008: Record<string, Scenario> = {
  'start-event': { play: (salt) => salt.salt(['web*', 'state.apply', 'app.install', '--start-event']) },
};

/** The scenarios that are recorded with Salt 3008's own tracing on. */
export const SCENARIOS_3008_TRACING: Record<string, Scenario> = {
  'tracing-ordered': orchestrate('orch.ordered'),
  'tracing-api-nested': throughApi('orch.stage', { node: 'web1' }),
  'tracing-adhoc': { play: (salt) => salt.salt(['web*', 'state.apply', 'app.flaky']) },
};
