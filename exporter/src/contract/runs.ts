/**
 * What the API and the commands show of a run. Times are milliseconds since the epoch, and what is unknown is null.
 *
 * Each schema gives both a type and a part of the OpenAPI document: after a change, run `npm run openapi`.
 * Outside `api/`, import this file with `import type`, so that zod is not loaded.
 */
import * as z from 'zod';
import { recordFrom } from './lists.ts';
import { OUTCOME_KINDS } from './outcome-kinds.ts';

export const Status = z
  .enum(['waiting', 'running', 'success', 'failure', 'skip', 'no_return', 'incomplete'])
  .meta({ id: 'Status', description: 'The status of a run, step or node: not started, running, or its result.' });
export type Status = z.infer<typeof Status>;

/** `Status.describe()` would copy the enum into the OpenAPI document, where this refers to it. */
export const describedStatus = (description: string): z.ZodLazy<typeof Status> =>
  z.lazy(() => Status).describe(description);

export const OutcomeKind = z.enum(OUTCOME_KINDS);
export type OutcomeKind = z.infer<typeof OutcomeKind>;

const cause = z
  .string()
  .nullable()
  .describe('The kind of failure, as in `error.type`: `failed_state`, `no_return`, `interrupted`, `killed` and so on.');

export const RunSummary = z
  .object({
    jid: z.string().describe('The jid that its caller got.'),
    traceId: z.string(),
    untraced: z.literal(true).optional().describe('It has no trace: it was imported, or `--trace-jobs` leaves it out.'),
    kind: z.enum(['orchestration', 'job']),
    name: z.string().describe('Its SLS, or else its function.'),
    master: z.string(),
    user: z.string().nullable().describe('Who started it, or `schedule:` and the name of its schedule.'),
    saltenv: z.string().optional().describe('The environments of its state jobs between commas, if any names one.'),
    node: z.string().nullable().describe('The node that its pillar names.'),
    metadata: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
    dry: z.boolean(),
    gap: z.boolean().describe('Some of its events were missed.'),
    status: Status,
    reason: z.string().nullable().describe('Its first failure: the node, the state or step, and the error.'),
    cause,
    stoppedEarly: z.boolean().describe('Steps or batches never ran, because of a failure or an interruption.'),
    stalledSince: z
      .number()
      .nullable()
      .describe('The time of its last activity, if no job is open and it has been idle for much longer than usual.'),
    nested: z
      .array(z.object({ jid: z.string(), name: z.string(), node: z.string().nullable() }))
      .describe('Its nested orchestrations at any depth, each with the node that its pillar names. At most 1,000.'),
    startTime: z.number(),
    endTime: z.number().nullable(),
    expectedEndTime: z
      .number()
      .nullable()
      .describe('When earlier runs suggest that it will end. Null with no history, and once it has ended.'),
    currentStep: z.string().nullable(),
    nodeCounts: z
      .object(recordFrom(Status.options, () => z.number()))
      .describe(
        'Its nodes by status. Only one that is done is a `success`: one that is `rolled_back` or `stopped` is `incomplete`.',
      ),
    outcomeCounts: z
      .partialRecord(OutcomeKind, z.number())
      .describe('Its nodes by the `outcome` of their rows. An outcome that no node has is absent.'),
    rolledBackNodes: z
      .number()
      .optional()
      .describe('How many of its nodes were rolled back, including those that failed. Absent if none were.'),
    onlyNode: z.string().nullable().describe('Its node, if it has exactly one, as a scheduled highstate does.'),
    invented: z
      .array(z.enum(['jid', 'time']))
      .describe('What saved output did not give, so that Saltscope made it up.'),
    folded: z
      .object({ from: z.number(), to: z.number(), counts: z.partialRecord(Status, z.number()) })
      .optional()
      .describe(
        'With `fold`: it stands for the runs of its schedule and name that began in this hour, which are counted by status. It is the last of them that did not succeed, or else the last.',
      ),
  })
  .meta({ id: 'RunSummary', description: 'A top-level orchestration, or a state run outside one.' });
export type RunSummary = z.infer<typeof RunSummary>;

export const StepView = z
  .object({
    id: z
      .string()
      .describe("Its ID. Until stock Salt's final return, that is taken from the last run, or else is its name."),
    function: z.string().describe('The state function, such as `salt.state`.'),
    target: z.string().nullable(),
    status: Status,
    expected: z
      .boolean()
      .describe('It has not started, and is only known from the last run of the same orchestration.'),
    reason: z.string().nullable(),
    cause,
    outcome: z
      .string()
      .nullable()
      .describe('`changed`, `unchanged`, `would_change`, `blocked`, `skipped` and so on. Null until it has ended.'),
    attempts: z.number().describe('How often it has been tried: 0 if it has not run, and over 1 if it was retried.'),
    startTime: z.number().nullable(),
    endTime: z.number().nullable(),
    usualSeconds: z.number().nullable().describe('How long it took in earlier runs, at the median.'),
    spanId: z.string().nullable().describe('Null until it is certain.'),
    requires: z
      .array(z.string())
      .describe('The IDs of the steps that it waits for. Only the Salt extension reports them.'),
    get steps() {
      return z.array(StepView);
    },
  })
  .meta({ id: 'StepView', description: 'A step, with the steps of its nested orchestration inside.' });
export type StepView = z.infer<typeof StepView>;

export const NodeRow = z
  .object({
    node: z.string(),
    run: z.string().describe('The jid of the top-level run.'),
    orchestration: z.string(),
    master: z.string(),
    traceId: z.string().describe('Empty if the run is `untraced`.'),
    spanId: z.string().nullable(),
    status: describedStatus('A node that failed stays failed, even while a later step runs on it.'),
    outcome: OutcomeKind.describe(
      'Where the run left it. `done` is the only one that needs no more work. A node that failed is `failed`, even if it was then rolled back.',
    ),
    step: z.string().nullable().describe('The step that failed on it, or that it is in, waits to start, or did last.'),
    statesDone: z
      .number()
      .nullable()
      .describe(
        'In that step. This and `statesTotal` are null when Salt does not say: for a running state job, without `state_events`.',
      ),
    statesTotal: z.number().nullable(),
    lastState: z.string().nullable().describe('The state that it finished last, while it runs.'),
    silent: z.boolean().describe('It runs states, and Salt has reported none of them so far.'),
    reason: z.string().nullable(),
    cause,
    stderr: z
      .string()
      .nullable()
      .describe("The last lines of the failed command's stderr, with `--export-change stderr`."),
    stderrOmitted: z.boolean().describe('The failed command wrote to stderr, and the settings do not export that.'),
    late: z.boolean().describe('It returned after Salt had stopped waiting. `status` counts that return.'),
    notReached: z.boolean().describe('The run stopped before `step` ran on it. `status` is then `skip`.'),
    stoppedEarly: z
      .boolean()
      .describe('It succeeded as far as `step`, but steps that never ran may have been meant for it.'),
    rolledBack: z.boolean().describe('After a failure, a rollback step succeeded on it. `status` stays as it was.'),
    attempts: z.number().describe('How often `step` has been tried on it: 0 if that has not started.'),
    dry: z.boolean().describe('All that it ran was called with `test=True`, so nothing was changed.'),
    waitingFor: z
      .string()
      .nullable()
      .describe(
        'For a waiting node: the step that comes first, `earlier batches`, or `its job` in a step that has sent none.',
      ),
    expected: z.boolean().describe('That it waits, or was not reached, is only known from earlier runs.'),
    segments: z
      .array(z.object({ step: z.string(), status: Status }))
      .describe('Each step that reaches this node, in order.'),
    event: z.object({ name: z.string(), time: z.number() }).nullable().describe('Its latest high-level event.'),
    startTime: z.number().nullable(),
    endTime: z.number().nullable(),
  })
  .meta({ id: 'NodeRow', description: 'One node in one run.' });
export type NodeRow = z.infer<typeof NodeRow>;

export const NodeEvent = z
  .object({
    level: z.enum(['high', 'low']),
    kind: z.enum(['step', 'event', 'job', 'state']),
    name: z.string(),
    time: z.number().nullable(),
    seconds: z.number().nullable().describe('Null if it is still running, has no duration, or Salt gave none.'),
    status: z.union([Status, z.null()]).describe('Null for a custom event.'),
    outcome: z
      .string()
      .nullable()
      .describe('`changed`, `unchanged`, `would_change`, `blocked`, `answered_late` and so on.'),
    reason: z.string().nullable(),
    spanId: z.string().nullable(),
  })
  .meta({
    id: 'NodeEvent',
    description:
      'Something that happened on a node. Steps and custom events are high-level; jobs and states are low-level.',
  });
export type NodeEvent = z.infer<typeof NodeEvent>;
