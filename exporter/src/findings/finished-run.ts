import type { Baselines } from '../baselines/baselines.ts';
import { addExpectations } from '../baselines/expectations.ts';
import type { Findings } from '../progress/views.ts';
import type { Trace } from '../trees/tree.ts';
import { findingsOf } from './findings.ts';

/** Compares a finished run with the baseline, then adds it to the baseline. */
export function analyseFinishedRun(trace: Trace, baselines: Baselines): Findings {
  const findings = findingsOf(addExpectations(trace, baselines), baselines);
  baselines.learn(trace);
  return findings;
}
