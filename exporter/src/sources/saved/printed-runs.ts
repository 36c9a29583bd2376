/** Puts printed output together into jobs. `salt` prints a document for each minion, and none names its job. */
import { createHash } from 'node:crypto';
import { formatStamp, type Micros, SECOND } from '../../salt/clock.ts';
import { shapeOf } from '../../salt/error-text.ts';
import { OMITTED, UNKNOWN_SLS } from '../../salt/saved-notes.ts';
import type { StateRow } from '../../salt/state-rows.ts';
import { mapOf, type SaltMap, textOf, valueAtPath } from '../../salt/values.ts';
import type { StoredJob } from '../stored/job.ts';
import { held } from '../stored/outputs.ts';
import { estimateStart, orderedRows, stepsOf, UNDATED } from '../stored/timing.ts';
import { UNNAMED_NODE } from './highstate-text.ts';
import type { InventJid, PrintedJob } from './printed-jobs.ts';
import type { LineRange } from './records.ts';
import { isDoubtful, type PrintedReturn } from './unwrap.ts';

type Entry = PrintedReturn & { lines: LineRange; isReported?: boolean };

const MAX_NESTING = 16;

const notStates = ({ data }: Pick<PrintedReturn, 'data'>): string =>
  `output with ${shapeOf(data.return)} in place of states`;

/** With no time at all, the content picks one, so that the same output always gets the same jid. */
function startFromContent(value: unknown): Micros {
  return UNDATED + (createHash('sha256').update(JSON.stringify(value)).digest().readUInt32BE() % (3600 * SECOND));
}

/** The SLS of a state run, if all its states come from one. */
function onlySls(runs: StateRow[][]): string | undefined {
  const names = new Set(runs.flatMap((states) => states.map((row) => textOf(row.fields().__sls__))));
  return names.size === 1 ? [...names][0] : undefined;
}

/** Text output drops the jid of a nested orchestration. Its steps need one to appear under, so it gets a placeholder. */
function nameNestedRuns(output: unknown, jid: string, depth = 0): void {
  for (const [order, step] of stepsOf(output).entries()) {
    const fields = step.fields();
    const nested = valueAtPath(fields, 'changes.return');
    if (mapOf(nested)?.outputter !== 'highstate' || fields.__jid__ !== undefined || depth > MAX_NESTING) continue;
    fields.__jid__ = `unknown-${jid}-${order}`;
    nameNestedRuns(nested, `${jid}-${order}`, depth + 1);
  }
}

/** `test: True` on one state also gives a null result, so a run that changed or failed anything is taken as real. */
function looksDry(runs: StateRow[][]): boolean {
  const states = runs.flat();
  const acted = ({ result, changed }: StateRow): boolean => result === false || (result === true && changed);
  return states.some(({ result }) => result === null) && !states.some(acted);
}

/** What the lines above a run say of it. */
interface Heading {
  jid?: string;
  /** Whether its command line has `test=True`. */
  isTest?: boolean;
}

function stateRun(entries: Entry[], { jid, isTest }: Heading, inventJid: InventJid): StoredJob {
  const minions = entries.map(({ node }) => node);
  const runs = entries.map(({ data }) => orderedRows(data.return)).filter((states) => states.length > 0);
  const start = (): Micros =>
    runs.length > 0
      ? runs.reduce((least, states) => Math.min(least, estimateStart(states)), Infinity)
      : startFromContent(entries.map(({ node, data }) => [node, data]));
  const guessed = [onlySls(runs) ?? UNKNOWN_SLS, ...((isTest ?? looksDry(runs)) ? ['test=True'] : [])];
  const { fun = 'state.apply', fun_args = guessed } = entries.find(({ data }) => data.fun)?.data ?? {};
  return {
    jid: jid ?? inventJid(start())[0],
    hasInventedJid: jid === undefined,
    load: { fun, arg: fun_args, tgt: minions, tgt_type: 'list' },
    minions,
    returns: entries.flatMap(({ node, data, shape }) =>
      shape === 'absent' || shape === 'false' ? [] : held(node, data),
    ),
  };
}

/** The output of `state.orchestrate` names neither its jid nor its SLS. */
function orchestration(output: SaltMap, { isTest }: Heading, inventJid: InventJid): StoredJob {
  const steps = stepsOf(output);
  const [jid, start] = inventJid(steps.length > 0 ? estimateStart(steps) : startFromContent(output));
  nameNestedRuns(output, jid);
  // The steps of an included SLS run first.
  const sls = textOf(steps.at(-1)?.fields().__sls__);
  const fun_args = [
    ...(sls ? [sls] : []),
    { orchestration_jid: jid, ...((isTest ?? looksDry([steps])) && { test: true }) },
  ];
  const inner = { fun: 'runner.state.orchestrate', jid, fun_args, return: output, _stamp: formatStamp(start) };
  return { jid, load: {}, returns: [held('master', { return: inner })], hasInventedJid: true };
}

/** Collects the jobs in what one command, or one host, printed. */
export class PrintedRuns {
  readonly jobs: PrintedJob[] = [];
  readonly #report: (lines: LineRange, why: string) => void;
  #entries = new Map<string, Entry>();
  #heading: Heading = {};
  #unnamedNodes = 0;
  #hasCertainEntry = false;
  #afterOtherText = false;

  /** `report` is called for each value whose shape is not known. */
  constructor(report: (lines: LineRange, why: string) => void) {
    this.#report = report;
  }

  /** Adds the returns of one document to the run above it, unless a node or a jid shows that it is another run. */
  addReturns(returns: PrintedReturn[], lines: LineRange): void {
    if (this.#afterOtherText && this.#hasCertainEntry && returns.every(isDoubtful)) {
      return this.#report(lines, notStates(returns[0]!));
    }
    this.#afterOtherText = false;
    // A batch first says that a minion did not respond, and then prints an empty return for it.
    const fresh = returns.filter((each) => !(this.#entries.get(each.node)?.shape === 'absent' && isEmpty(each)));
    if (fresh.some(({ node }) => node !== UNNAMED_NODE && this.#entries.has(node))) this.endRun();
    for (const each of fresh) {
      if (each.jid !== undefined) this.setJid(each.jid);
      // Nothing says that two outputs with no name are of one node, so one must not pass for the fix of the other.
      const isFurther = each.node === UNNAMED_NODE && ++this.#unnamedNodes > 1;
      const node = isFurther ? `${UNNAMED_NODE}-${this.#unnamedNodes}` : each.node;
      this.#entries.set(node, { ...each, node, lines });
      this.#hasCertainEntry ||= !isDoubtful(each);
    }
  }

  /** Adds a node whose states are cut off or too large, which has been reported already. */
  addUnreadable(node: string, lines: LineRange): void {
    if (this.#entries.has(node)) this.endRun();
    const states = { [OMITTED]: { states: 0, failed: 0, cutOff: true } };
    this.#entries.set(node, { node, data: { return: states }, shape: 'unknown', lines, isReported: true });
  }

  /** Adds jobs that name themselves. */
  addJobs(jobs: StoredJob[], { first }: LineRange): void {
    this.endRun();
    for (const job of jobs) this.jobs.push({ line: first, build: () => job });
  }

  /** Adds the output of `state.orchestrate`. */
  addOrchestration(output: SaltMap, { first }: LineRange): void {
    const heading = this.#entries.size === 0 ? this.#heading : {};
    this.endRun();
    this.jobs.push({ line: first, build: (inventJid) => orchestration(output, heading, inventJid) });
  }

  /** Starts the run that a command line announces. */
  noteCommand(isTest: boolean): void {
    this.endRun();
    this.#heading = { isTest };
  }

  /** Names the job of the current run, or starts the next run if that has another, or `startsRun`. */
  setJid(jid: string, startsRun = false): void {
    const isNext = startsRun ? this.#entries.size > 0 : (this.#heading.jid ?? jid) !== jid;
    if (isNext) this.endRun();
    this.#heading.jid = jid;
  }

  /** Notes text that is not Salt's. A doubtful value belongs to a run only if no such text separates the two. */
  noteOtherText(): void {
    if (this.#entries.size > 0 && !this.#hasCertainEntry) this.endRun();
    this.#afterOtherText = true;
  }

  /** Ends the current run. It becomes a job if it shows a state run, or only nodes that could not run anything. */
  endRun(): void {
    const entries = [...this.#entries.values()];
    const isRun = entries.some(({ shape }) => shape === 'states') || (entries.length > 0 && !entries.some(isDoubtful));
    const heading = this.#heading;
    if (isRun)
      this.jobs.push({ line: entries[0]!.lines.first, build: (inventJid) => stateRun(entries, heading, inventJid) });
    for (const { node, data, shape, lines, isReported } of entries) {
      if (isReported) continue;
      if (!isRun) this.#report(lines, notStates({ data }));
      else if (shape === 'unknown') this.#report(lines, `the return of ${node} is ${shapeOf(data.return)}, not states`);
    }
    this.#entries = new Map();
    this.#heading = {};
    this.#hasCertainEntry = false;
  }
}

const isEmpty = ({ shape, data }: PrintedReturn): boolean => shape === 'unknown' && data.return === undefined;
