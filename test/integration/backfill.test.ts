import { mkdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encode } from '@msgpack/msgpack';
import { expect, test } from 'vitest';
import { recording } from '../lab/played-bus.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { runningForTest } from '../support/running.ts';

/** A job cache with one job, last touched at `millis`. */
function cacheWithJob(jid, millis) {
  const cache = makeTempDir('cache');
  const job = join(cache, 'ab', 'c'.repeat(62));
  mkdirSync(join(job, 'web1'), { recursive: true });
  const files = {
    jid,
    '.load.p': encode({ jid, fun: 'cmd.run', arg: [], tgt: 'web1', tgt_type: 'glob', user: 'root' }),
    '.minions.p': encode(['web1']),
    'web1/return.p': encode({ return: 'no', retcode: 1, success: false }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(job, name), content);
  for (const name of [...Object.keys(files), 'web1', '.']) utimesSync(join(job, name), millis / 1000, millis / 1000);
  return cache;
}

test('a failed backfill keeps its gap through later events and a restart, and is retried until it succeeds', async () => {
  const cache = join(makeTempDir('master'), 'jobs');
  const running = await runningForTest({ args: ['--job-cache', cache] });
  const missedAt = Date.now() - 300_000;
  const jid = `${new Date(missedAt).toISOString().replace(/\D/g, '')}000`;
  await running.feed(recording('salt-3007/ordered', undefined, missedAt - 60_000));
  await running.drained();
  await running.exporter.stop();

  await running.startAgain();
  await waitFor('a failure', () => running.exporter.logs().includes('backfill failed for master salt: jobs since'));
  await running.feed(recording('salt-3007/nested'));
  await running.drained();
  await running.exporter.stop();

  await running.startAgain();
  await waitFor('a failure', () => running.metric('saltscope_backfill_failures_total'));
  expect(await running.metric('saltscope_backfill_pending')).toBe(1);
  renameSync(cacheWithJob(jid, missedAt), cache);
  await waitFor('the missed job', () =>
    running.collector.spans.some(({ attributes }) => attributes['salt.jid'] === jid),
  );
  expect(await running.metric('saltscope_backfill_pending')).toBe(0);
});
