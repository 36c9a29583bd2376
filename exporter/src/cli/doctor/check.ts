/** The result of one `saltscope doctor` check. A `note` is a warning; only a `fault` makes the command fail. */
export interface Check {
  subject: string;
  level: 'ok' | 'note' | 'fault';
  found: string;
  fix?: string;
}
