import type { Baselines } from '../baselines/baselines.ts';
import { addExpectations } from '../baselines/expectations.ts';
import type { Findings } from '../progress/views.ts';
import type { Trace } from '../trees/tree.ts';
import { findingsOf } from './findings.ts';

/** Compares a run that is over with the earlier ones, and only then makes it one of them. */
export function analyseFinishedRun(trace: Trace, baselines: Baselines): Findings {
  const findings = findingsOf(addExpectations(trace, baselines), baselines);
  baselines.learn(trace);
  return findings;
}
