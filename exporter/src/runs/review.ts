import type { Baselines } from './baselines.ts';
import { addExpectations } from './expectations.ts';
import { findingsOf } from './findings/findings.ts';
import type { Trace } from './tree.ts';
import type { Findings } from './views.ts';

/** Compares a run that is over with the earlier ones, and only then makes it one of them. */
export function review(trace: Trace, baselines: Baselines): Findings {
  const findings = findingsOf(addExpectations(trace, baselines), baselines);
  baselines.learn(trace);
  return findings;
}
