import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bodyOf } from '../../../exporter/src/notifications/message.ts';
import { Notifier, SLOW_STEP } from '../../../exporter/src/notifications/notifier.ts';
import { NOTIFY_EVENTS } from '../../../exporter/src/notifications/settings.ts';
import { problemChanged } from '../../../exporter/src/notifications/wording.ts';
import { LiveRuns } from '../../../exporter/src/progress/live-runs.ts';
import { Player } from '../../support/player.ts';
import { Scene, SCENE_START, SECOND } from '../../support/scene.ts';

const LINKS = { externalUrl: null, traceUrl: null };

/** A made-up problem, with this text wherever Salt's can be. */
function problemOf(text, more = {}) {
  const change = { sls: text, state: text, function: text, subject: null, package: text, version: text, time: 0 };
  const suspects = [{ ...change, failingNodes: 2, failingTotal: 2, healthyNodes: 0, healthyTotal: 5, strong: true }];
  const names = { sls: text, state: text, function: text, subject: text, reason: text, master: text, user: text };
  const nodes = { nodes: [text, text], nodeCount: 2, openNodes: [text, text], openNodeCount: 2 };
  const open = { id: 'a1', kind: 'state', status: 'open', since: 0, resolvedAt: null, compared: true };
  return { ...open, ...names, ...nodes, firstRun: text, suspects, fixedBy: suspects, ...more };
}

function notifierOf(problem, note) {
  const made = { queued: [], note, problem };
  const parts = {
    events: NOTIFY_EVENTS,
    links: LINKS,
    queue: (message) => made.queued.push(message),
    save: (saved) => (made.note = structuredClone(saved)),
    problem: async () => made.problem(),
  };
  return Object.assign(made, { notifier: new Notifier(parts, note) });
}

test('a problem is told within the minute, with its spread by then, also after a restart or a failed read', async () => {
  const before = notifierOf(() => problemOf('x'));
  before.notifier.problemChanged('problem.opened', 'a1', 0);
  await before.notifier.checkProblems(30_000);
  const after = notifierOf(() => Promise.reject(new Error('busy')), before.note);
  await expect(after.notifier.checkProblems(46_000)).rejects.toThrow('busy');
  after.problem = () => problemOf('x', { openNodeCount: 40 });
  for (const now of [48_000, 50_000]) await after.notifier.checkProblems(now);
  expect([...before.queued, ...after.queued].map(({ lines }) => lines)).toEqual([
    [
      '✗ `x` of `x` fails on 40 nodes since 1970-01-01 00:00:00 UTC',
      'Error: `x`',
      'Nodes: `x`, `x` and 38 more',
      'First suspect: `x x` at 1970-01-01 00:00:00 UTC, on 2 of 2 failing nodes and 0 of 5 healthy (strong evidence)',
      'First failed in run `x` by `x` on `x`',
    ],
  ]);
});

test('a failure that run.finished has told opens in silence, and its end is told unless it is back', async () => {
  const made = notifierOf(() => problemOf('1'), { waiting: [], told: ['1'] });
  for (const event of ['problem.opened', 'problem.resolved']) made.notifier.problemChanged(event, 'a1', 0);
  await made.notifier.checkProblems(50_000);
  expect(made.queued).toEqual([]);
  made.problem = () => problemOf('1', { status: 'resolved', resolvedAt: 1 });
  made.notifier.problemChanged('problem.resolved', 'a1', 60_000);
  await made.notifier.checkProblems(60_000);
  expect(made.queued.map(({ event }) => event)).toEqual(['problem.resolved']);
});

test("Salt's text stays in its code spans, pings nobody, and never makes a message too long", () => {
  const pieces = [
    '<!channel>',
    '<@U1>',
    '@all',
    ' @here',
    '`',
    '```',
    '\n',
    '\r',
    '[a](b)',
    '&',
    '\ud83d',
    '😀',
    'Z'.repeat(390),
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((some) => `Z${some.join('')}`);
  const kinds = fc.constantFrom('state', 'compile', 'step', 'job');
  const property = fc.property(texts, kinds, fc.constantFrom(1, 2, 300), fc.boolean(), (salts, kind, count, isOpen) => {
    const message = problemChanged(problemOf(salts, { kind }), LINKS, isOpen ? 'problem.opened' : 'problem.resolved');
    const { text } = bodyOf(Array(count).fill(message), 'slack');
    expect(text).not.toMatch(/<|(?<![a-z\d])@\w|\p{Cs}/iu);
    expect(text.replace(/`[^`\n]+`/g, '')).not.toMatch(/[Z`[@]/);
    expect(text.length).toBeLessThanOrEqual(4000);
  });
  fc.assert(property, { seed: 1 });
});

test('a step is slow at the threshold of the alert', () => {
  const rules = readFileSync(new URL('../../../dashboards/alerts.yml', import.meta.url), 'utf8');
  expect(rules).toContain(`> ${SLOW_STEP.factor} * salt_step_usual_seconds + ${SLOW_STEP.seconds}\n`);
});

test('a step that began long ago is not slow while its end may still be unread', () => {
  const scene = new Scene();
  const deploy = { sls: 'orch.deploy', steps: [{ id: 'install', sls: 'app', nodes: ['web1', 'web2'] }] };
  scene.run(SCENE_START, deploy);
  const player = new Player().play(scene.take()).waitOut();
  scene.run(SCENE_START + 60 * SECOND, deploy);
  player.play(scene.take().filter(({ tag }) => !/\/ret(\/web2)?$/.test(tag)));
  const live = new LiveRuns(player.tracker, player.pipeline.baselines, () => player.now);
  const { notifier, queued } = notifierOf();
  const toldAfter = (millis) => {
    player.now += millis;
    notifier.checkSteps(live.open(), player.now + 3_600_000);
    return queued.length;
  };
  expect([toldAfter(0), toldAfter(20_000), toldAfter(20_000), toldAfter(20_000)]).toEqual([0, 0, 1, 1]);
});
