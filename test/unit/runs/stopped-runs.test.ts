import { describe, expect, test } from 'vitest';
import { addLateResults } from '../../../exporter/src/trees/late-returns.ts';
import { recording } from '../../lab/played-bus.ts';
import { Player } from '../../support/player.ts';

const play = (name, settings = {}, change = (event) => event) =>
  new Player({ traceJobs: 'default', ...settings }).play(recording(name).map(change)).waitOut();

const errors = ({ sent }) =>
  sent
    .filter(({ error }) => error !== undefined)
    .map(({ attributes, error }) => [
      attributes['salt.kind'],
      attributes['salt.result'],
      attributes['error.type'],
      error,
    ])
    .sort();

describe.each([500, 30_000])('with a grace period of %d ms', (graceMillis) => {
  test('Ctrl-C reads as interrupted, from the run down to its nodes', () => {
    const found = errors(play('incidents/ctrl-c', { graceMillis }));
    expect(found.map(([kind, result, cause]) => `${kind} ${result} ${cause}`)).toEqual([
      'job no_return interrupted',
      ...Array(3).fill('node no_return interrupted'),
      'orchestration failure interrupted',
      'step no_return interrupted',
    ]);
    expect(found.find(([kind]) => kind === 'orchestration')[3]).toBe('interrupted');
  });

  test.each(['ctrl-c', 'master-restart'])('after %s, each node has its late result beside no_return', (name) => {
    const player = new Player({ graceMillis, traceJobs: 'default' });
    const late = [];
    player.pipeline.addOutputs({ stage: 'history', returnedLate: (each) => late.push(each) });
    const [trace] = player.play(recording(`incidents/${name}`)).waitOut().closed;
    expect(late.map(({ closed }) => closed)).toEqual(Array(3).fill(graceMillis === 500));
    expect(addLateResults(trace, late)).toBe(graceMillis === 500);
    const { nodes } = trace.tree.steps[0].children[0];
    expect(nodes.map(({ verdict, late }) => [verdict.result, late.verdict.result])).toEqual(
      Array(3).fill(['no_return', 'success']),
    );
    const spans = player.sent.filter(({ attributes }) => attributes['salt.kind'] === 'node');
    expect(spans.map(({ attributes }) => attributes['salt.outcome']).sort()).toEqual([
      ...Array(3).fill('answered_late'),
      ...Array(3).fill('never_answered'),
    ]);
  });
});

test('a killed job names who killed it, up to the run, and is an event on its node', () => {
  const player = play('incidents/kill-job');
  expect(errors(player)).toEqual([
    ['job', 'no_return', 'killed', 'n2: killed by root'],
    ['node', 'no_return', 'killed', 'killed by root'],
    ['orchestration', 'failure', 'killed', 'migrate: n2: killed by root'],
    ['step', 'failure', 'killed', 'n2: killed by root'],
  ]);
  expect(player.sent.find(({ name }) => name === 'n2').events).toMatchObject([
    { name: 'saltutil.kill_job', attributes: { 'salt.event.message': 'killed by root' } },
  ]);
});

test.each([
  ['a signal that does not end the job', (text) => text.replace('Signal 9', 'Signal 19')],
  ['a kill that found no job', () => ''],
])('%s is no kill', (_name, reword) => {
  const change = (event) =>
    event.data.fun === 'saltutil.kill_job' && event.data.return
      ? { ...event, data: { ...event.data, return: reword(event.data.return) } }
      : event;
  const causes = errors(play('incidents/kill-job', {}, change)).map(([, , cause]) => cause);
  expect(causes).toEqual(['no_return', 'no_return', 'failed_step', 'failed_step']);
});

test('a minion that dies is not taken for an interruption or a kill', () => {
  const causes = new Set(errors(play('incidents/minion-dies')).map(([, , cause]) => cause));
  expect(causes).toEqual(new Set(['no_return', 'failed_step']));
});

test("a retried step's span counts its attempts", () => {
  const retried = play('salt-3007/retry-subset-wait').sent.filter(({ attributes }) => attributes['salt.attempts']);
  expect(retried.map(({ name, attributes }) => [name, attributes['salt.attempts']])).toEqual([['flaky deploy', 3]]);
});

describe("after a gap, and a step that raised so that it repeats no node's return", () => {
  function playWithGap(settings, change = (event) => event) {
    const events = recording('incidents/master-restart');
    const final = events.findIndex(({ tag }) => /^salt\/run\/\d+\/ret$/.test(tag));
    const [step] = Object.values(Object.values(events[final].data.return.data)[0]);
    Object.assign(step, { changes: {}, comment: 'An exception occurred in this state' });
    const player = new Player({ traceJobs: 'default', ...settings }).play(events.slice(0, final));
    player.tracker.gap('salt');
    player.play([events[final], ...events.slice(final + 1).map((event) => change(event, events[final]))]).waitOut();
    const nodes = player.sent.filter(({ attributes }) => attributes['salt.kind'] === 'node');
    return nodes.map(({ attributes }) => attributes['salt.outcome']).sort();
  }

  test.each([500, 30_000])('the returns that still come are late, with a grace period of %d ms', (graceMillis) => {
    expect(playWithGap({ graceMillis })).toEqual([...Array(3).fill('answered_late'), ...Array(3).fill('unfinished')]);
  });

  test('a return that was only missed, and is backfilled, is not late', () => {
    const early = (event, final) => {
      const at = new Date(`${final.data._stamp.slice(0, 23)}Z`).getTime() - 2000;
      return { ...event, data: { ...event.data, _stamp: new Date(at).toISOString().slice(0, -1) } };
    };
    expect(playWithGap({ graceMillis: 30_000 }, early)).toEqual(Array(3).fill('changed'));
  });
});
