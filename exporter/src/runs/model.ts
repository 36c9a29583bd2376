/** The records of what is still open. They are plain data, and are what the store keeps through a restart. */
import type { Micros } from '../salt/clock.ts';
import type { Call, CustomEvent, Dispatched, Fields, StepIdentity, TraceParent } from '../salt/facts.ts';
import type { Verdict } from '../salt/verdict.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { Link, Root } from '../trees/tree.ts';

/** Where a job belongs. */
export type Place =
  | {
      /** Matched to a step's announcement, until the final return says which step that was. */
      by: 'dispatch';
      scope: string;
      dispatch: number;
      link: Link;
      /** `probe` is Salt's look at a batch's target. A `spare` matches too, but another job has the place. */
      role: 'job' | 'probe' | 'spare';
    }
  | { by: 'step'; run: string; step: string; link: Link; role: 'job' | 'probe' }
  | { by: 'caller'; job: string; link: Link };

/** A step that the extension or the final return has named. */
export interface Step extends StepIdentity {
  sls?: string;
  target?: string;
  start?: Micros;
  end?: Micros;
  timed?: boolean;
  verdict?: Verdict;
  /** The nodes that it is going to reach. */
  nodes?: string[];
  requires?: string[];
  conditional?: boolean;
  metadata?: Fields;
  changes?: Fields;
  jobs: string[];
  /** The jid that its span id derives from. It is fixed once a job of the step has been sent. */
  anchor?: string;
}

/** One jid: a job of minions, a runner or wheel job, or an orchestration. */
export interface Job {
  jid: string;
  master: string;
  call: Call;
  start: Micros;
  /** The stamp of its latest event. */
  end: Micros;
  /** When its latest event arrived, in milliseconds on the exporter's clock. */
  heardAt: number;
  /** Whether its start was seen. */
  published: boolean;
  origin?: 'schedule' | 'salt-call';
  schedule?: string;
  saltSpan?: TraceParent;
  /** The verdict of a runner or wheel job, or of an orchestration. That of a minion job comes from its nodes. */
  verdict?: Verdict;
  nodes: Map<string, NodePart>;
  /** How many of its nodes have no verdict. */
  pending: number;
  /** How many failed states its nodes have kept. */
  failedStates: number;
  /** A node answered that the publish did not list, as behind a syndic, so more may come. */
  openEnded?: boolean;
  /** A node answered after Salt had long asked in vain, so only the final return can tell whether that was in time. */
  doubtful?: boolean;
  /** The nodes that later slices under this jid will reach. */
  batch?: string[];
  place?: Place;
  /** The jobs that it started itself. */
  calls: string[];
  events: CustomEvent[];
  /** Custom events past the limit. */
  droppedEvents: number;
  /** An orchestration's steps. */
  steps: Step[];
  /** The jid under which an orchestration's steps are announced. For a top-level run that may be a guess. */
  scope?: string;
  /** The extension announces its steps. */
  announced?: boolean;
  /** The exporter did not see all of its events. */
  gap?: boolean;
  /** It is only known from the copy in a final return. */
  rebuilt?: boolean;
  /** Jobs that began before this time may be its own, though no announcement of them was seen. */
  blindUntil?: Micros;
  /** It carries on a run of this trace that was given up, for the nth time. */
  revival?: { count: number; root: Root };
  sent?: boolean;
  /** The bytes of its trace that have been sent, on a top-level job. */
  spent?: number;
}

/** A step's announcement that it is about to start a job. */
export interface Dispatch extends Pick<Dispatched, 'at' | 'type' | 'name' | 'call' | 'split' | 'relayed'> {
  scope: string;
  /** Its position in the scope. */
  index: number;
  masters: string[];
  /** The nested orchestration that most likely fired it, if not the scope's own. */
  nested?: string;
  /** It may be another attempt of the step before, rather than a step of its own. */
  repeat: boolean;
  /** Nested runs with different metadata could each have fired it. */
  mixed: boolean;
  jobs: string[];
  /** A step has taken it. */
  settled: boolean;
  anchor?: string;
}

/** All that is fired under one orchestration jid: by a top-level run and by every run nested in it. */
export interface Scope {
  jid: string;
  /** The run that it belongs to, or most likely does. */
  owner: string;
  /** The other runs that it could belong to. */
  rivals: string[];
  /** Its owner's start was not seen, so the owner's real jid is not known yet. */
  orphan: boolean;
  /** The nested orchestrations in it. */
  nested: string[];
  dispatches: Dispatch[];
  events: CustomEvent[];
}

/** What is left of a job whose span has gone, to know its repeats and to place what comes late. */
export interface Closed {
  jid: string;
  root: Root;
  /** Whether it got a span. */
  traced: boolean;
  name: string;
  start: Micros;
  end: Micros;
  metadata?: Fields;
  /** The nodes that answered, between newlines. */
  answered: string;
  /** For an orchestration that was given up: how often it has been taken up again. */
  revivals?: number;
  /** The orchestration, if this jid is only its scope. */
  run?: string;
}
