/** Where a run can leave a node, the most urgent first, each with its word. */
export const OUTCOME_WORDS = {
  failed: 'failed',
  killed: 'killed',
  interrupted: 'interrupted',
  no_return: 'no return',
  incomplete: 'incomplete',
  rolled_back: 'rolled back',
  failed_late: 'failed late',
  succeeded_late: 'succeeded late',
  not_reached: 'not reached',
  running: 'running',
  waiting: 'waiting',
  stopped: 'got as far as',
  done: 'done',
  skipped: 'skipped',
};

export const OUTCOME_KINDS = Object.keys(OUTCOME_WORDS) as (keyof typeof OUTCOME_WORDS)[];
