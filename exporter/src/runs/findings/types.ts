import type { Findings, Status } from '../views.ts';

/** Says where in a run a finding lies. */
export interface Nested {
  /** The IDs of the steps that nest its step, outermost first. Absent at the top. */
  within?: string[];
}

/** The findings, with what the terminal shows beyond the panel. */
export interface Explained extends Findings {
  firstFailure: (NonNullable<Findings['firstFailure']> & Nested) | null;
  failures: (Findings['failures'][number] & Nested & { result?: Status; tolerated?: boolean })[];
  rollback: (NonNullable<Findings['rollback']> & Nested) | null;
  criticalSteps: (Findings['criticalSteps'][number] & Nested & { nodes?: number })[];
  stragglers: (Findings['stragglers'][number] & Nested)[];
  differences: (Findings['differences'][number] & Nested)[];
}
