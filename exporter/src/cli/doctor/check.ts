/** The result of one `saltscope doctor` check. A `note` is a warning; only an `error` makes the command fail. */
export interface Check {
  subject: string;
  level: 'ok' | 'note' | 'error';
  found: string;
  fix?: string;
}
