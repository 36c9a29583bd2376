/** How the open jobs are stored. */
import type {
  ClosedJob,
  CommandBatch,
  Dispatch,
  Job,
  JobSeen,
  OrchestrationJid,
  ParentRef,
  Step,
  UpcomingJob,
} from '../../runs/state/records.ts';
import type { Fired } from '../../salt/facts.ts';
import type { NodePart } from '../../trees/node-part.ts';
import { type Codec, inline, list, record, sameNames, verbatim } from './codec.ts';
import type { SavedColumns } from './open-columns.ts';
import { OPEN_STATES } from './open-states.ts';
import { CALL, CUSTOM_EVENT, NODE_PART, ROOT, TRACE_PARENT, VERDICT } from './values.ts';

const PARENT = record<ParentRef>({
  ...sameNames('by', 'link', 'role', 'dispatch', 'run', 'step', 'job'),
  orchestrationJid: 'scope',
});

const STEP = record<Step>({
  ...sameNames('key', 'id', 'name', 'function', 'sls', 'target', 'start'),
  ...sameNames('end', 'timed', 'nodes', 'requires', 'conditional', 'attempts', 'jobs'),
  verdict: ['verdict', VERDICT],
  metadata: ['metadata', verbatim()],
  changes: ['changes', verbatim()],
  spanJid: 'anchor',
});

const RESUMED = record<NonNullable<JobSeen['resumed']>>({
  count: 'count',
  root: ['root', ROOT],
});

const COMMAND_BATCH = record<CommandBatch>({
  ...sameNames('target', 'ping', 'size', 'silent', 'pause', 'prompt', 'certain', 'ended'),
  left: ['left', { encode: (nodes) => [...nodes], decode: (stored) => new Set(stored as string[]) }],
});

/** A job without its nodes, which are stored apart. */
export const JOB = record<Job>({
  ...sameNames('jid', 'master', 'start', 'end', 'silentBeforeMillis'),
  call: ['call', CALL],
  arrivedMillis: 'heardAt',
  verdict: ['verdict', VERDICT],
  orchestrationJid: 'scope',
  seen: inline({
    ...sameNames('published', 'origin', 'schedule', 'peer', 'stored', 'rebuilt', 'gap'),
    saltSpan: ['saltSpan', TRACE_PARENT],
    dispatchesMissedUntil: 'blindUntil',
    resumed: ['revival', RESUMED],
  }),
  nodes: inline({
    ...sameNames('pending', 'batch', 'unreached', 'hasSyndic'),
    parts: null,
    hasUnlisted: 'openEnded',
    maybeLate: 'doubtful',
    commandBatch: ['commandBatch', COMMAND_BATCH],
  }),
  links: inline({ parent: ['place', PARENT], calls: 'calls' }),
  plan: inline({ steps: ['steps', list(STEP)], announced: 'announced' }),
  events: inline({ list: ['events', list(CUSTOM_EVENT)], dropped: 'droppedEvents' }),
  exported: inline({ sent: 'sent', traceBytes: 'spent' }),
});

/** A node's part as the checkpoint has it. */
export interface OpenPart {
  part: NodePart;
  /** Its `states` go on from so many in its earlier records. */
  statesBefore?: number;
  /** With history's record of this job and node, these give the `columns` of the part, or of its late result. */
  saved?: SavedColumns;
}

const OPEN_PART: Codec<OpenPart> = {
  encode({ part, statesBefore, saved }) {
    const stored = NODE_PART.encode(part.states ? { ...part, states: undefined } : part) as Record<string, unknown>;
    stored.states = part.states && OPEN_STATES.encode(part.states);
    stored.statesBefore = statesBefore;
    stored.saved = saved;
    return stored;
  },
  decode(stored) {
    const { states, statesBefore, saved, ...others } = stored as Omit<OpenPart, 'part'> & { states?: unknown };
    const part = { ...NODE_PART.decode(others), ...(states !== undefined && { states: OPEN_STATES.decode(states) }) };
    return { part, statesBefore, saved };
  },
};

/** The nodes of one job that changed together. A later record overrides an earlier one. */
export const CHANGED_NODES = record<{ jid: string; parts: OpenPart[] }>({
  jid: 'jid',
  parts: ['parts', list(OPEN_PART)],
});

const DISPATCH = record<Dispatch>({
  ...sameNames('at', 'type', 'name', 'split', 'relayed', 'index', 'masters', 'jobs'),
  call: ['call', CALL],
  orchestrationJid: 'scope',
  nestedRun: 'nested',
  maybeRetry: 'repeat',
  metadataUnclear: 'mixed',
  claimed: 'settled',
  spanJid: 'anchor',
});

export const ORCHESTRATION_JID = record<OrchestrationJid>({
  id: 'jid',
  owner: 'owner',
  candidates: 'rivals',
  hasPlaceholder: 'orphan',
  nestedRuns: 'nested',
  dispatches: ['dispatches', list(DISPATCH)],
  events: ['events', list(CUSTOM_EVENT)],
});

export const CLOSED_JOB = record<ClosedJob>({
  ...sameNames('jid', 'traced', 'name', 'start', 'end', 'run'),
  root: ['root', ROOT],
  metadata: ['metadata', verbatim()],
  returned: 'answered',
  place: ['place', record<NonNullable<ClosedJob['place']>>(sameNames('orchestrations', 'steps', 'user'))],
  timesResumed: 'revivals',
});

export const UPCOMING_JOB = record<UpcomingJob>(sameNames('batch', 'target', 'targetDigest', 'run', 'step'));

export const UNLINKED_EVENTS = list(
  record<Fired>({ ...sameNames('kind', 'at', 'jids', 'fromMinion'), event: ['event', CUSTOM_EVENT] }),
);
