/** What one of `saltscope doctor`'s checks found. A `note` is worth knowing, and only a `fault` stops Saltscope working. */
export interface Check {
  subject: string;
  level: 'ok' | 'note' | 'fault';
  found: string;
  fix?: string;
}
