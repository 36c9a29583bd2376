/** The kind of a failure: the values of `error.type`. */
export type Cause =
  | 'failed_state'
  | 'failed_step'
  | 'failed_node'
  | 'render_error'
  | 'pillar_error'
  | 'minion_busy'
  | 'no_minions'
  | 'unknown_function'
  | 'exception'
  | 'exit_code'
  | 'unreachable'
  | 'no_return'
  | 'timeout'
  | 'interrupted'
  | 'killed'
  | 'unknown_result'
  | 'error';
