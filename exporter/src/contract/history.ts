/**
 * History's answers. Times are milliseconds since the epoch, and what is unknown is null.
 *
 * Outside `api/`, import this file with `import type`, so that zod is not loaded.
 */
import * as z from 'zod';
import { NOTE_CODES, type NoteCode } from './codes.ts';
import { DIFFERENCES, DRIFT_KINDS } from './queries.ts';

const state = {
  sls: z.string().nullable(),
  state: z.string().describe("The state's ID."),
  function: z.string().describe('The state function, such as `file.managed`.'),
  name: z.string(),
};

const stateRun = {
  run: z.string().describe('The jid of the top-level run.'),
  jid: z.string().describe('The jid of the state job.'),
  user: z.string().nullable().describe('Who started the top-level run.'),
  traceId: z.string().describe('Empty for an imported job, which has no spans.'),
};

const reason = z.string().nullable().describe('Why it failed.');

const Note = z
  .object({
    code: z.enum(Object.keys(NOTE_CODES) as NoteCode[]).describe(
      Object.entries(NOTE_CODES)
        .map(([code, meaning]) => `\`${code}\`: ${meaning}.`)
        .join(' '),
    ),
    text: z.string(),
    from: z.number().nullable().optional().describe('For a gap in history: when it begins.'),
    to: z.number().nullable().optional().describe('For a gap in history: null while it has no known end.'),
  })
  .meta({ id: 'Note' });
export type Note = z.infer<typeof Note>;

export const Notes = z.array(Note).describe('What the answer lacks, as when the window reaches past what is kept.');

/** The fields of every question's answer, beside its rows. */
export const page = {
  next: z.string().nullable().describe('The `cursor` of the next page. Null on the last page.'),
  keptSince: z.number().nullable().describe('History has no complete record before this time. Null while it is empty.'),
  notes: Notes,
  note: z.string().nullable().describe('The sentences of `notes` as one text.'),
};

export const ChangeRow = z
  .object({
    time: z.number().describe('When the state ran.'),
    node: z.string(),
    master: z.string(),
    ...stateRun,
    result: z.enum(['success', 'failure']).describe('A state can change something and then fail.'),
    ...state,
    state: state.state.nullable().describe("The state's ID. Null, as `sls` is, for a plain job that changed packages."),
    name: state.name.nullable().describe('For a plain job, the packages that it was for, or null.'),
    changed: z.array(z.string()).describe("The top-level keys of Salt's `changes`, or a plain job's packages."),
    packages: z
      .array(
        z.object({
          name: z.string(),
          old: z.string().nullable().describe("Null where Salt does not say, as in pip's states."),
          new: z.string(),
          manager: z.enum(['pip', 'chocolatey']).optional().describe("Absent for the system's packages."),
        }),
      )
      .describe('By name, after those that `package` matches. A version is empty where the package was not installed.'),
    values: z
      .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
      .describe("The values of Salt's `changes` that `--export-change` opts in."),
    reason,
  })
  .meta({
    id: 'ChangeRow',
    description: 'A state that changed something on a node in a real run, or a plain job that changed packages.',
  });
export type ChangeRow = z.infer<typeof ChangeRow>;

export const DriftRow = z
  .object({
    node: z.string(),
    master: z.string().describe('The master that the latest result came through.'),
    ...state,
    state: state.state
      .nullable()
      .describe("The state's ID. Null for a call that does not compile, which `sls` and `function` then describe."),
    name: state.name.nullable(),
    kind: z
      .enum(DRIFT_KINDS)
      .describe(
        '`failing`: its latest real result failed, or the call does not compile. ' +
          '`recurring`: it changed something in each of the last three highstates or scheduled runs, not counting deployments and runs with an inline pillar. ' +
          '`pending`: its latest result is a dry run\'s "would change". The first that holds is given.',
      ),
    since: z.number().describe('The time of the first result in the unbroken series.'),
    time: z.number().describe('The time of the latest result in the series, which the other fields describe.'),
    ...stateRun,
    reason,
  })
  .meta({ id: 'DriftRow', description: 'A state that is out of line on a node now, or was at `to`.' });
export type DriftRow = z.infer<typeof DriftRow>;

export const StateStatistics = z
  .object({
    ...state,
    name: z.string().describe('One of its latest names, if it has had several.'),
    node: z.string().optional().describe('Only with `by=node`.'),
    day: z.number().optional().describe('Only with `by=day`: when the day begins, in UTC.'),
    nodes: z.number().describe('The nodes on which it has a result.'),
    results: z.number().describe('How often it ran. A state that was skipped or blocked did not run.'),
    changes: z.number(),
    failures: z.number(),
    flakyNodes: z.number().describe('The nodes on which it went from failure to success at least twice.'),
    totalSeconds: z.number().describe('Each duration is kept to within 5% or 1 ms.'),
    medianSeconds: z.number().nullable().describe('Null if Salt gave no duration.'),
    maxSeconds: z.number().nullable(),
  })
  .meta({ id: 'StateStatistics', description: 'A state, over all nodes and real runs in the window.' });
export type StateStatistics = z.infer<typeof StateStatistics>;

export const DifferenceRow = z
  .object({
    difference: z.enum(DIFFERENCES).describe('`slower` is at least twice as long, and a second more.'),
    step: z.string().nullable().describe("The step's ID. Null outside an orchestration."),
    within: z.array(z.string()).describe('The IDs of the steps that nest this step, outermost first.'),
    ...state,
    state: z.string().nullable().describe("The state's ID. Null if the row is about a whole step or job."),
    nodes: z.array(z.string()).describe('The nodes on which it differs in this way.'),
    secondsA: z.number().nullable().describe("A state's seconds are those of the node that lost the most time."),
    secondsB: z.number().nullable(),
    reason: z.string().nullable().describe('Why it failed in B, or for `fixed` in A.'),
  })
  .meta({ id: 'DifferenceRow', description: 'A step or state that differs from run A to run B.' });
export type DifferenceRow = z.infer<typeof DifferenceRow>;

export const ChangesAnswer = z
  .object({ changes: z.array(ChangeRow).describe('Newest first.'), ...page })
  .meta({ id: 'ChangesAnswer' });
export type ChangesAnswer = z.infer<typeof ChangesAnswer>;

export const DriftAnswer = z
  .object({ drift: z.array(DriftRow).describe('By kind with `failing` first, then node, SLS and state.'), ...page })
  .meta({ id: 'DriftAnswer' });
export type DriftAnswer = z.infer<typeof DriftAnswer>;

export const StatesAnswer = z
  .object({ states: z.array(StateStatistics).describe('By `sort`, largest first.'), ...page })
  .meta({ id: 'StatesAnswer' });
export type StatesAnswer = z.infer<typeof StatesAnswer>;

export const CompareAnswer = z
  .object({
    differences: z.array(DifferenceRow).describe('By `difference`, then step, SLS and state.'),
    onlyInA: z.array(z.string()).describe('The nodes that only run A has, which are not compared.'),
    onlyInB: z.array(z.string()).describe('The nodes that only run B has, which are not compared.'),
    ...page,
  })
  .meta({ id: 'CompareAnswer' });
export type CompareAnswer = z.infer<typeof CompareAnswer>;
