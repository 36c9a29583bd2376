/** The result of one `saltscope doctor` check. A `note` is a warning; only an `error` makes the command fail. */
export interface Check {
  subject: string;
  level: 'ok' | 'note' | 'error';
  found: string;
  fix?: string;
}

export const passed = (subject: string, found: string): Check => ({ subject, level: 'ok', found });
export const warned = (subject: string, found: string, fix?: string): Check => ({ subject, level: 'note', found, fix });
