import type { Fleet } from '../fleet/fleet.ts';
import type { History } from '../store/history.ts';
import type { RunFinder } from './run-finder.ts';

/** What answers come from. */
export interface AnswerSources {
  fleet: Fleet;
  runFinder: RunFinder;
  /** The exporter's time. Saved runs have none. */
  now?: () => number;
  history: History;
}
