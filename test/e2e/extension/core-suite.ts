import { join } from 'node:path';
import { expect, it } from 'vitest';
import type { SaltLab } from '../../lab/salt.ts';
import { makeGate } from './gate.ts';
import { comparable, idOf, Observed, observeRun } from './observed.ts';

/** A run's metadata, as it is typed. */
export const FOO = 'metadata={foo: bar}';

/** What is tested on every version of Salt. */
export function coreSuite(lab: () => SaltLab): void {
  it('hands metadata to every kind of job, at any depth, and to Jinja', async () => {
    const run = await observeRun(lab(), 'saltscope.orchestrate', 'ext.deploy', FOO);
    expect(run.code, run.stdout + run.stderr).toBe(0);
    expect(run.stderr).not.toContain('Saltscope');
    expect(run.returns(run.jid)[0]?.metadata).toEqual({ foo: 'bar' });

    const middle = run.row('nested').__jid__!;
    const inner = run.row('deeper', middle).__jid__!;
    for (const [jid, id, metadata] of [
      [run.jid, 'function', { foo: 'bar', baz: 'qux' }],
      [run.jid, 'state', { foo: 'nearer' }],
      [run.jid, 'runner', { foo: 'bar', kind: 'runner' }],
      [run.jid, 'wheel', { foo: 'bar', kind: 'wheel' }],
      [run.jid, 'nested', { foo: 'bar', depth: 1 }],
      [middle, 'deeper', { foo: 'bar', depth: 2 }],
      [inner, 'echo', { foo: 'bar', depth: 2 }],
    ] as const) {
      const job = run.row(id, jid).__jid__;
      expect(run.returns(job)[0]?.metadata, id).toEqual(metadata);
      expect(run.announced('job', id, jid), id).toMatchObject([{ job, metadata }]);
    }
    expect(run.announced('start', 'function')[0]?.metadata).toEqual({ baz: 'qux' });
    expect(run.row('function').changes.ret).toEqual({ web1: `bar in ${run.jid}` });
    expect(run.row('echo', inner).changes.ret).toEqual({ web1: `bar in ${inner}` });
  });

  it('announces the plan and each end as Salt then reports them, and changes no result', async () => {
    const run = await observeRun(lab(), 'saltscope.orchestrate', 'ext.requisites', FOO);
    const stock = await observeRun(lab(), 'state.orchestrate', 'ext.requisites');
    expect(run.stderr).not.toContain('Saltscope');
    expect([run.code, comparable(run.stdout)]).toEqual([stock.code, comparable(stock.stdout)]);
    expect(stock.events.filter(({ tag }) => tag.includes('saltscope'))).toEqual([]);

    const rows = Object.entries(run.rows()).sort(([, a], [, b]) => a.__run_num__ - b.__run_num__);
    const steps = run.announced('plan')[0]?.steps as { step: string; requires: string[]; conditional: boolean }[];
    expect(steps.map(({ step }) => step)).toEqual(rows.map(([key]) => key));
    const planned = Object.fromEntries(
      steps.map((step) => [idOf(step.step)!, { ...step, requires: step.requires.map(idOf) }]),
    );
    expect(planned).toMatchObject({
      last: { requires: ['changes', 'ping'], conditional: false },
      changes: { requires: ['first'] },
      ping: { tgt: 'G@role:web and web1', minions: ['web1'] },
      rescue: { requires: ['fails'], conditional: true },
      restart: { requires: ['drain'] },
    });

    expect(run.announced('end')).toMatchObject(
      rows.map(([step, { result, changes }]) => ({ step, result, changed: Object.keys(changes).length > 0 })),
    );
    const commented = run.announced('end').filter(({ comment }) => comment);
    const ids = ['fails', 'blocked', 'not needed'];
    expect(commented.map(({ step, comment }) => [idOf(step), comment]).sort()).toEqual(
      ids.map((id) => [id, run.row(id).comment]).sort(),
    );
    const unstarted = ['blocked', 'not needed', 'done already'];
    expect(run.announced('start').map(({ step }) => idOf(step))).toEqual(
      rows.map(([key]) => idOf(key)!).filter((id) => !unstarted.includes(id)),
    );
  });

  it('announces each slice and attempt, but no probe and no find_job', async () => {
    const run = await observeRun(lab(), 'saltscope.orchestrate', 'ext.sliced', FOO);
    expect(run.stderr).not.toContain('Saltscope');
    const jobsOf = (id: string) => run.announced('job', id).map(({ job }) => job);
    const answered = (id: string) => jobsOf(id).flatMap((job) => run.returns(job));

    expect(
      answered('batch')
        .map(({ id }) => id)
        .sort(),
    ).toEqual(['web1', 'web2']);
    for (const { metadata } of answered('batch')) expect(metadata).toEqual({ foo: 'bar', how: 'batch' });
    expect(answered('subset')).toMatchObject([{ fun: 'test.echo', metadata: { foo: 'bar', how: 'subset' } }]);
    for (const id of ['retried', 'retried in parallel']) {
      expect(run.announced('start', id), id).toHaveLength(2);
      expect(
        answered(id).map(({ retcode }) => retcode === 0),
        id,
      ).toEqual([false, true]);
      expect(run.announced('end', id), id).toMatchObject([{ result: true, changed: true }]);
    }
    const announced = run.announced('job').map(({ job }) => job);
    const others = run.published().filter(({ jid }) => !announced.includes(jid));
    expect(others.map(({ fun }) => fun).filter((fun) => fun !== 'saltutil.find_job')).toEqual([
      'test.ping',
      'sys.list_functions',
    ]);
    expect(answered('polled').map(({ fun }) => fun)).toEqual(['test.sleep']);
  });

  it('uses the jid that a caller of salt-api got, for steps and for milestones', async () => {
    const bus = await lab().tapBus();
    const pillar = { orchestrate: { node_name: 'web1' } };
    const kwargs = { mods: 'ext.milestones', pillar, metadata: { foo: 'bar' } };
    const jid = await lab().api.runnerAsync('saltscope.orchestrate', kwargs);
    await bus.waitForTag(`salt/run/${jid}/ret`);
    bus.close();
    const run = new Observed(bus.events());

    expect(run.under(`salt/run/${jid}/args`)).toHaveLength(1);
    expect(run.returns(run.row('install', jid).__jid__)[0]?.metadata).toEqual({ foo: 'bar' });
    expect(run.under(`saltscope/ext.milestones/${jid}/started`)).toMatchObject([
      { saltscope: 'milestone', message: 'Deployment has started', node: 'web1' },
    ]);
    expect(run.under(`metalk8s/orchestrate/deploy_node/${jid}/ready`)).toMatchObject([{ node: 'web1' }]);
  });

  it('keeps apart two runs that a reactor has going at once', async () => {
    // Salt has races of its own between such threads, so gates make them take turns, in the worst order for us.
    const gate = (name: string) => makeGate(join(lab().dir, `gate-${name}`));
    const [before, left, right] = await Promise.all([gate('before'), gate('left'), gate('right')]);
    const request = (data: object) => lab().api.runner('event.send', { tag: 'ext/requested', data });
    const bus = await lab().tapBus();

    await request({ side: 'left', fun: 'rig.held_orchestrate', gates: { before: before.path, inside: left.path } });
    await before.reached();
    // This overwrites the `__jid__` that the first has yet to read.
    await request({ side: 'right', fun: 'saltscope.orchestrate', gates: { inside: right.path } });
    await right.reached();
    before.open();
    await left.reached();

    for (const [side, inside] of Object.entries({ right, left })) {
      inside.open();
      const { data } = await bus.waitFor(
        `the ${side} run`,
        ({ tag, data }) =>
          /^salt\/run\/\d+\/ret$/.test(tag) &&
          data.fun !== 'runner.event.send' &&
          JSON.stringify(data.fun_args).includes(inside.path),
      );
      const [run, jid] = [new Observed(bus.events()), String(data.jid)];
      expect(data, JSON.stringify(data.return)).toMatchObject({ success: true, metadata: { foo: side } });
      const echo = run.row('echo', jid);
      expect(run.announced('job', 'echo', jid)).toMatchObject([{ job: echo.__jid__ }]);
      expect(run.returns(echo.__jid__)[0]?.metadata).toEqual({ foo: side });
      expect(echo.changes.ret).toEqual({ web1: `${side} in ${jid}` });
    }
    bus.close();
  });

  it("keeps one thread's tidying up from breaking another's import, and still frees modules", async () => {
    const { stdout, stderr } = await lab().saltRun(['loaders.tidy_during_import', '--out=json']);
    expect(JSON.parse(stdout), stderr).toEqual({
      imported: true,
      'other kinds freed': true,
      'freed in a fork': true,
      'freed after an import': true,
      'freed after a failed import': true,
    });
  });

  it('takes all that state.orchestrate takes', async () => {
    const arg = ['state.orchestrate', 'saltscope.orchestrate'];
    const [stock, own] = (await lab().api.runner('rig.parameters', { arg })) as string[][][];
    expect(own).toEqual([...stock!, ['metadata', 'None'], ['traceparent', 'None']]);
  });
}
