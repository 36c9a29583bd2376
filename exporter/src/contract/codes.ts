/** The codes of errors and notes. A program goes by these, since the sentences beside them may change. */

/** Why the exporter refused a request, and the HTTP status that goes with it. */
export const ERROR_STATUSES = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  no_earlier_success: 404,
  no_route: 404,
  read_only: 405,
  timeout: 422,
  internal: 500,
  unavailable: 503,
} as const;
export type ErrorCode = keyof typeof ERROR_STATUSES;

/** What an answer lacks. */
export const NOTE_CODES = {
  catching_up: 'the latest returns have been read, and are not in history yet',
  backfill_pending: 'returns are missing until a backfill has fetched them',
  importing: "older jobs are being imported from Salt's job cache",
  lost: 'returns could be neither written nor backfilled',
  empty: 'history has never had a state run',
  before_history: 'the window reaches back before the oldest record',
  removed: 'state runs in the window have been removed',
  present_only: 'the answer is of the present, and the window ends before that',
  older_drift: 'there is more drift from before the window',
  incomplete_runs: 'history lacks some states of the compared runs',
  unknown_name: 'the list is empty, and a filter names a node or a run that is not known',
} as const;
export type NoteCode = keyof typeof NOTE_CODES;

/** The fields of an answer that say what it lacks. */
export const noted = <Note extends { code: NoteCode; text: string }>(
  ...notes: Note[]
): { notes: Note[]; note: string | null } => ({ notes, note: notes.map(({ text }) => text).join(' ') || null });

/** Every response of the exporter has this header, with `API_REVISION` in it. */
export const REVISION_HEADER = 'Saltscope-Api-Revision';
/** Raise it when a client comes to rely on something new. A client refuses an exporter with a lower one. */
export const API_REVISION = 1;
