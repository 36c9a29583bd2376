/** Connects notifications to the pipeline, the problems and the store's queue. */
import type { Message } from '../notifications/message.ts';
import { Notifier, type NotifierNote } from '../notifications/notifier.ts';
import { Sender } from '../notifications/sender.ts';
import type { Webhook } from '../notifications/settings.ts';
import { postMessages, WEBHOOK_FIX } from '../notifications/webhook.ts';
import type { CollectorReply } from '../otlp/delivery.ts';
import { pause } from '../sources/retry.ts';
import { inTurns } from '../turns.ts';
import { reporting } from './export.ts';
import type { DaemonParts } from './parts.ts';

const NOTE = 'notifications';
const CHECK_MILLIS = 2000;
/** At a stop, a request gets this long to be answered. One that is cut off is sent again at the next start. */
const LAST_REQUEST_MILLIS = 1500;

/** Gives the function that sends notifications until its signal aborts. The store has to be writing until it returns. */
export function openNotifications(parts: DaemonParts, webhook: Webhook): (stopping: AbortSignal) => Promise<unknown> {
  const { store, pipeline, liveRuns, problems, connections, health, faults } = parts;
  const { settings, log } = parts.config;
  const sender = new Sender(store.outboxes.notifications);
  const notifier = new Notifier(
    {
      events: settings.notifyOn,
      links: { externalUrl: settings.externalUrl ?? null, traceUrl: settings.traceUrl ?? null },
      queue: (message) => sender.add(message),
      save: (note) => store.saveNote(NOTE, note),
      async problem(id, effort) {
        const found = await store.history.problem(id, effort);
        if (!found) return undefined;
        const { spread, byNode, notes, ...row } = found;
        return row;
      },
    },
    store.note<NotifierNote>(NOTE),
  );
  pipeline.addOutputs({ stage: 'notifications', traceClosed: (closed) => notifier.runClosed(closed) });
  problems.listeners.push(({ kind, imported, problem }) => {
    if (!imported)
      notifier.problemChanged(kind === 'resolved' ? 'problem.resolved' : 'problem.opened', problem.id, Date.now());
  });
  log.info(`sending notifications of ${settings.notifyOn.join(', ')} to the webhook, as ${webhook.format}`);

  const checkSteps = async (): Promise<void> => {
    // Building the views of open runs costs too much to do it for state jobs alone.
    const mayBeSlow = pipeline.tracker.openRuns().some(({ call }) => call.isOrchestration);
    if (!mayBeSlow || !settings.notifyOn.includes('step.slow')) return;
    await inTurns((isTimeUp) => liveRuns.refresh(isTimeUp));
    // A step's end may have been missed while its master was not read.
    const read = new Set(
      connections.flatMap((each) => (each.status.connected && !each.isBackfilling ? each.master : [])),
    );
    notifier.checkSteps(
      liveRuns.open().filter(({ summary }) => read.has(summary.master)),
      Date.now(),
    );
  };
  const keepChecking = async (stopping: AbortSignal): Promise<void> => {
    for (await pause(CHECK_MILLIS, stopping); !stopping.aborted; await pause(CHECK_MILLIS, stopping)) {
      try {
        await checkSteps();
      } catch (error) {
        faults.onError('notifications', error);
      }
      await notifier
        .checkProblems(Date.now())
        .catch((error: Error) =>
          log.often('notify', `cannot read a problem to notify of, will retry: ${error.message}`),
        );
    }
  };

  return (stopping) => {
    const request = new AbortController();
    stopping.addEventListener('abort', () => setTimeout(() => request.abort(), LAST_REQUEST_MILLIS).unref());
    const post = async (messages: Message[]): Promise<CollectorReply> => {
      const whole = messages.length === 1 ? [await notifier.complete(messages[0]!, stopping)] : messages;
      if (stopping.aborted) return { kind: 'unavailable', reason: 'the exporter is stopping' };
      return postMessages(webhook, whole, request.signal);
    };
    const receiver = { endpoint: 'the webhook', items: 'notifications', fix: () => WEBHOOK_FIX };
    const observer = reporting(receiver, health.notifications, log);
    const failed = (reason: string): void => void (stopping.aborted || observer.failed(reason));
    return Promise.all([keepChecking(stopping), sender.run(post, { ...observer, failed }, stopping)]);
  };
}
