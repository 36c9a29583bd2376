import type { RowOf } from '../../../exporter/src/contract/types.ts';

/** A job's function, and what it was for. */
export const jobName = ({ function: name, subject }: RowOf<'jobs'>): string =>
  subject && !name.endsWith(`.${subject}`) ? `${name} ${subject}` : name;
