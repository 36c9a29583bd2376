import picomatch from 'picomatch';
import type { Call, Fields, TraceParent } from './facts.ts';
import { KnownStates } from './known-states.ts';
import type { StateRow } from './state-rows.ts';
import { Scrubber } from './scrub.ts';
import { isSecretKey, REDACTED } from './secret-patterns.ts';
import { StepKeys } from './step-keys.ts';
import { mapOf, nameOf, textOf, valueAtPath, walk } from './values.ts';

/** The settings that say what may be kept of an event. */
export interface PolicySettings {
  /** Dotted pillar keys that name the node of a run, tried in order. */
  nodeKeys: readonly string[];
  includeEvents: readonly string[];
  excludeEvents: readonly string[];
  exportArguments: readonly string[];
  exportChanges: readonly string[];
  exportEventData: readonly string[];
  /** Keep whole command lines, and not only their programs, subcommands, flags and paths. */
  exportCommands?: boolean;
  scrubPatterns: readonly RegExp[];
}

/** Nothing is opted in, and every custom event is kept. */
export const DEFAULT_POLICY: PolicySettings = {
  nodeKeys: ['orchestrate.node_name', 'node_name', 'node'],
  includeEvents: [],
  excludeEvents: [],
  exportArguments: [],
  exportChanges: [],
  exportEventData: [],
  scrubPatterns: [],
};

const MAX_NAME_LENGTH = 256;
const MAX_TAG_LENGTH = 1024;
const MAX_FIELDS = 32;
/** The items of a list share a field. */
const MAX_VALUES = 512;
const MAX_FIELD_LENGTH = 512;
const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f]{2}/;

/** Reads a W3C `traceparent`. One that is malformed is ignored, as the standard asks. */
export function parseTraceParent(value: unknown): TraceParent | undefined {
  const [, traceId, spanId] = TRACEPARENT.exec(textOf(value)?.trim() ?? '') ?? [];
  return traceId && spanId ? { traceId, spanId } : undefined;
}

/** As in Salt's own matching of tags, `*` also matches a slash. */
function tagMatcher(globs: readonly string[]): (tag: string) => boolean {
  const flatten = (text: string): string => text.replaceAll('/', '\u2215');
  const matches = picomatch(globs.map(flatten), { dot: true });
  return (tag) => matches(flatten(tag.slice(0, MAX_TAG_LENGTH)));
}

/** Turns Salt's values into the text and fields that may be kept. */
export class Policy {
  readonly settings: PolicySettings;
  readonly scrubber: Scrubber;
  readonly keepsStderr: boolean;
  readonly states: KnownStates;
  readonly steps: StepKeys;
  readonly #included: (tag: string) => boolean;
  readonly #excluded: (tag: string) => boolean;

  constructor(settings: PolicySettings = DEFAULT_POLICY, of?: { master: Policy; node: string }) {
    this.settings = settings;
    this.keepsStderr = settings.exportChanges.includes('stderr');
    if (of) {
      this.scrubber = of.master.scrubber.ofNode(of.node);
      this.states = of.master.states;
      this.steps = of.master.steps;
      this.#included = of.master.#included;
      this.#excluded = of.master.#excluded;
    } else {
      this.scrubber = new Scrubber(settings.scrubPatterns, settings.exportCommands);
      this.states = new KnownStates(this);
      this.steps = new StepKeys(this);
      this.#included = settings.includeEvents.length ? tagMatcher(settings.includeEvents) : () => true;
      this.#excluded = tagMatcher(settings.excludeEvents);
    }
  }

  /** The policy for one event of this minion. The secrets that it learns hold only for that minion's text. */
  ofNode(node: string): Policy {
    return new Policy(this.settings, { master: this, node });
  }

  /** A name or ID, scrubbed and of bounded length. See `Scrubber.scrub` for `shownBeside`. */
  name(value: unknown, shownBeside?: string): string | undefined {
    const name = nameOf(value);
    return name === undefined ? undefined : this.scrubber.scrub(name, MAX_NAME_LENGTH, shownBeside);
  }

  /** The name of an SLS file, a function or a user. It says what a thing is, so no learnt secret changes it. */
  identifier(value: unknown): string | undefined {
    const name = nameOf(value);
    return name === undefined ? undefined : this.scrubber.scrubByPatterns(name, MAX_NAME_LENGTH);
  }

  /** The ID and name in a row's own fields, for a state that is not in a return's list. */
  namesIn(row: StateRow): { id: string; name: string } {
    const { id, name } = this.scrubber.commands.inRow(row);
    const sls = row.sls();
    return { id: this.name(id, sls)!, name: this.name(name, sls)! };
  }

  /** Whether custom events with this tag are kept. */
  keepsEvent(tag: string): boolean {
    return this.#included(tag) && !this.#excluded(tag);
  }

  /** The opted-in keys of a map. */
  pick(value: unknown, keys: readonly string[]): Fields | undefined {
    if (keys.length === 0) return undefined;
    return this.#flatten(Object.fromEntries(keys.map((key) => [key, valueAtPath(value, key)])));
  }

  /** The opted-in keys of a state's `changes`. */
  changesOf(row: StateRow): Fields | undefined {
    const keys = this.settings.exportChanges;
    return keys.length === 0 ? undefined : this.pick(row.field('changes'), keys);
  }

  /** A job's metadata, with nested keys joined by dots, and the `traceparent` among it. */
  metadata(value: unknown): Pick<Call, 'metadata' | 'traceParent'> {
    const map = mapOf(value);
    if (!map) return {};
    this.scrubber.learn(map);
    const { traceparent, ...rest } = map;
    return { metadata: this.#flatten(rest), traceParent: parseTraceParent(traceparent) };
  }

  #flatten(map: unknown): Fields | undefined {
    const fields = new Map<string, Fields[string]>();
    let values = 0;
    walk(map, (scalar, path) => {
      if (++values > MAX_VALUES) return;
      const text = nameOf(scalar);
      const key = this.name(path.map((part) => part.slice(0, MAX_FIELD_LENGTH)).join('.'))!;
      if (text === undefined || (fields.size >= MAX_FIELDS && !fields.has(key))) return;
      if (path.some(isSecretKey)) fields.set(key, REDACTED);
      else if (fields.has(key)) fields.set(key, this.scrubber.scrub(`${fields.get(key)},${text}`, MAX_FIELD_LENGTH));
      else if (typeof scalar === 'boolean' || Number.isFinite(scalar)) fields.set(key, scalar as number | boolean);
      else fields.set(key, this.scrubber.scrub(text, MAX_FIELD_LENGTH));
    });
    return fields.size > 0 ? Object.fromEntries(fields) : undefined;
  }
}
