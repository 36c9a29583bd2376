/**
 * What a reader of saved output notes on the data that it builds. The keys are symbols, so that no JSON or msgpack from
 * a minion can set them.
 */

/** On an event's data: what the saved output did not give. */
export const INVENTED = Symbol('invented');
/** On a map of states: what the text leaves out of it. */
export const OMITTED = Symbol('omitted');

/** In place of a state run's SLS, which printed output does not show. With no argument it would be a highstate. */
export const UNKNOWN_SLS: readonly unknown[] = Object.freeze([]);

/** What saved output did not give, so that Saltscope made it up. */
export type Invented = ('jid' | 'time')[];

/** The states that a text output does not show. */
export interface Omitted {
  /** How many more the summary counts, and how many of those failed. */
  states: number;
  failed: number;
  /** The output ends early, so nothing is known of the rest. */
  cutOff: boolean;
}

/** What was made up for this event. */
export const inventedIn = (data: object): Invented | undefined => (data as { [INVENTED]?: Invented })[INVENTED];

/** What is missing from this map of states. */
export const omittedFrom = (states: unknown): Omitted | undefined =>
  (states as { [OMITTED]?: Omitted } | undefined)?.[OMITTED];
