import { readFileSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import type { SaltLab } from '../../lab/salt.ts';
import { FOO } from './core-suite.ts';
import { comparable, Observed, observeRun } from './observed.ts';

/** The rest of the runner and the milestone state, which is tested on one version. */
export function runnerSuite(lab: () => SaltLab): void {
  it.each([
    ['orch.failing'],
    ['orch.kinds'],
    ['orch.unrenderable'],
    ['orch.ordered', 'test=True'],
    ['ext.own_metadata'],
  ])('gives the results of state.orchestrate for %s', async (...args) => {
    const stock = await lab().saltRun(['state.orchestrate', ...args, '--out=json']);
    const own = await lab().saltRun(['saltscope.orchestrate', ...args, FOO, '--out=json']);
    expect([own.code, comparable(own.stdout)]).toEqual([stock.code, comparable(stock.stdout)]);
  });

  it('answers a synchronous call of salt-api', async () => {
    const bus = await lab().tapBus();
    const answer = await lab().api.runner('saltscope.orch', { mods: 'ext.echo', metadata: { foo: 'bar' } });
    const { data } = await bus.waitForTag(/^salt\/run\/\d+\/ret$/);
    bus.close();
    expect(answer).toEqual(data.return);
    expect(new Observed(bus.events()).row('echo').changes.ret).toEqual({ web1: `bar in ${String(data.jid)}` });
  });

  it('hands metadata to the threads of salt.parallel_runners, once Salt can run them', async () => {
    const run = await observeRun(lab(), 'saltscope.orchestrate', 'ext.fan_out', FOO);
    expect(run.row('fan out').result, run.stdout).toBe(true);
    const metadata = { foo: 'bar', baz: 'qux' };
    expect(run.announced('job', 'fan out').flatMap(({ job }) => run.returns(job))).toMatchObject([
      { fun: 'runner.config.get', metadata },
      { fun: 'runner.config.get', metadata },
    ]);
  });

  it.each([
    ['is not a map', 'ext.echo', 'metadata=[foo]', 'The metadata of the run must be a map'],
    ['is too large', 'ext.echo', `metadata={foo: ${'x'.repeat(4096)}}`, 'over the limit of 4096'],
    ['a later step gets wrong', 'ext.bad_step', FOO, "The metadata of the step 'second' must be a map"],
  ])('refuses metadata that %s, before anything runs', async (_, mods, metadata, message) => {
    const run = await observeRun(lab(), 'saltscope.orchestrate', mods, metadata);
    expect(run.code).toBe(1);
    expect(run.stdout).toContain(message);
    expect(run.returns(run.jid)[0]?.success).toBe(false);
    expect([...run.published(), ...run.announced('start')]).toEqual([]);
  });

  it('lets the deployment go on when its own code fails', async () => {
    const run = await observeRun(lab(), 'saltscope.orchestrate', 'ext.broken', FOO);
    expect(run.stderr).toContain('broken on purpose');
    expect(run.code, run.stdout).toBe(0);
    expect(Object.values(run.rows()).map(({ result }) => result)).toEqual([true, true, true, true]);
    expect(run.row('function').changes.ret).toEqual({ web1: true });
    expect(run.row('milestone').warnings?.[0]).toContain('broken on purpose');
  });

  it("fires a milestone under the master's prefix in a plain orchestration too, but not in a dry run", async () => {
    const config = `${lab().configDir}/master`;
    const before = readFileSync(config, 'utf8');
    writeFileSync(config, `${before}saltscope_milestone_prefix: '{path}'\n`);
    try {
      const run = await observeRun(lab(), 'state.orchestrate', 'ext.milestone');
      expect(run.under(`ext/milestone/${run.jid}/reached`)).toMatchObject([{ message: 'reached', node: null }]);
      const dry = await observeRun(lab(), 'saltscope.orchestrate', 'ext.milestone', 'test=True');
      expect([dry.code, dry.under('ext/milestone/')]).toEqual([0, []]);
    } finally {
      writeFileSync(config, before);
    }
  });

  it('tells its version', async () => {
    expect(await lab().api.runner('saltscope.version')).toMatch(/^\d+\.\d+\.\d+$/);
  });
}
