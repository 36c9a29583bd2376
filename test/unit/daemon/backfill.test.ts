import { expect, onTestFinished, test, vi } from 'vitest';
import { Backfiller } from '../../../exporter/src/daemon/backfill.ts';
import { SECOND } from '../../../exporter/src/salt/clock.ts';

function backfillerOf(fetch) {
  const log = { info: vi.fn(), warn: vi.fn() };
  const metrics = { backfillPending: { value: 0 }, backfillFailures: { value: 0 } };
  const backfiller = new Backfiller({
    master: 'east',
    fetch,
    sink: (isWanted) => isWanted,
    metrics,
    log,
    clock: Date.now,
  });
  const stop = new AbortController();
  onTestFinished(() => (stop.abort(), backfiller.stop()));
  return { backfiller, log, signal: stop.signal };
}

test('a retry fetches the jobs of the gap, and leaves out those that were read live since', async () => {
  const facts = [
    { kind: 'started', jid: 'missed', at: 150 * SECOND },
    { kind: 'started', jid: 'live', at: 300 * SECOND },
    { kind: 'returned', jid: 'live', at: 301 * SECOND },
    { kind: 'returned', jid: 'missed', at: 302 * SECOND },
  ];
  let kept;
  const fetch = vi.fn(async (_gap, isWanted) => void (kept = facts.filter(isWanted)));
  const { backfiller, log, signal } = backfillerOf(fetch.mockRejectedValueOnce(new Error('down')));
  backfiller.addGap(100 * SECOND, ['open']);
  backfiller.start(signal);
  for (const at of [200, 300]) backfiller.sawLiveEvent(at * SECOND);
  await vi.waitUntil(() => log.warn.mock.calls.length > 0, { interval: 1 });
  expect([backfiller.since, backfiller.isFetching]).toEqual([100 * SECOND, false]);

  await vi.waitUntil(() => backfiller.since === undefined, { timeout: 30_000 });
  expect(fetch.mock.lastCall[0]).toEqual({ since: 98 * SECOND, jids: ['open'] });
  expect(kept.map(({ jid }) => jid)).toEqual(['missed', 'missed']);
});

test('a gap that opens during a backfill is not closed by it', async () => {
  const { backfiller, signal } = backfillerOf(async () => backfiller.addGap(200 * SECOND, ['later']));
  backfiller.addGap(100 * SECOND, ['earlier']);
  backfiller.start(signal);
  await vi.waitUntil(() => !backfiller.isFetching);
  expect([backfiller.since, backfiller.jids]).toEqual([100 * SECOND, ['earlier', 'later']]);
});
