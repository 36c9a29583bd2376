/** Adds the returns that come after a run has closed to its record in history. */
import { refreshFindings } from '../findings/findings.ts';
import type { Output } from '../pipeline/outputs.ts';
import { type LiveRuns, viewOf } from '../progress/live-runs.ts';
import type { LateReturn } from '../runs/listener.ts';
import type { History } from '../store/history.ts';
import { addLateResults } from '../trees/late-returns.ts';

/** Updates one run at a time. The returns that come meanwhile share one update for each run. */
export function lateReturnsOutput(
  history: History,
  liveRuns: LiveRuns,
  onError: (error: unknown, jid: string) => void,
): Output {
  const waiting = new Map<string, LateReturn[]>();
  let isUpdating = false;

  async function update(jid: string): Promise<void> {
    const run = await history.run(jid).catch((error: unknown) => onError(error, jid));
    const returns = waiting.get(jid)!;
    waiting.delete(jid);
    if (!run || !addLateResults(run.trace, returns)) return;
    const view = viewOf(run.trace);
    liveRuns.remember(view, run.closedAt);
    history.add(view, refreshFindings(run.trace, run.findings), run.closedAt);
  }

  async function updateAll(): Promise<void> {
    isUpdating = true;
    for (const jid of waiting.keys()) await update(jid).catch((error: unknown) => onError(error, jid));
    isUpdating = false;
  }

  return {
    stage: 'history',
    returnedLate(late) {
      if (!late.closed) return;
      const { jid } = late.root;
      if (!waiting.get(jid)?.push(late)) waiting.set(jid, [late]);
      if (!isUpdating) void updateAll();
    },
  };
}
