import { expect, test } from 'vitest';
import { Baselines } from '../../exporter/src/baselines/baselines.ts';
import { findingsOf } from '../../exporter/src/findings/findings.ts';
import { runTimeline } from '../../exporter/src/progress/timeline.ts';
import { copyOfFolder } from '../support/data-folders.ts';
import { finishedRuns } from '../support/progress.ts';
import { runningForTest } from '../support/running.ts';

test.each([
  ['format-1-open-runs', ['salt-3008/nested']],
  ['format-2', ['salt-3008/nested', 'incidents/scheduled-highstates']],
])('the runs stored in %s have the timelines of their recordings', async (folder, recordings) => {
  const running = await runningForTest({ dataDir: copyOfFolder(folder), args: ['--retention', '36500d'] });
  const views = recordings.flatMap((name) => finishedRuns(name));
  expect(views.length).toBeGreaterThanOrEqual(recordings.length);
  for (const view of views) {
    const wanted = runTimeline(view, findingsOf(view.trace, new Baselines()));
    expect(await running.json(`runs/${view.summary.jid}/timeline`)).toEqual(wanted);
  }
  const { headers } = await running.get(`/api/v1/runs/${views[0].summary.jid}/timeline`);
  const again = await running.get(`/api/v1/runs/${views[0].trace.traceId}/timeline`, {
    'if-none-match': headers.get('etag'),
  });
  expect(again.status).toBe(304);
  expect((await running.get('/api/v1/runs/1/timeline')).status).toBe(404);
});
