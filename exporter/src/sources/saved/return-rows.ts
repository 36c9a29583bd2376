/** Reads what a returner wrote: a JSON line, or a row of a SQL table, whose columns hold JSON as text. */
import { isMap, type SaltMap } from '../../salt/values.ts';
import { parseSaltJson } from '../salt-json.ts';

/** The value of a column that holds JSON, as text or decoded. Text that is not JSON stays text. */
export const jsonColumn = (value: unknown): unknown =>
  typeof value === 'string' ? (parseSaltJson(value) ?? value) : value;

/** Whether a document is one minion's return. */
export const isReturnRow = (row: SaltMap): boolean =>
  'jid' in row && 'id' in row && ('return' in row || 'full_ret' in row);

/** Whether it comes from a table. Rows are in any order there, so the returns of a job have to be collected. */
export const isSqlRow = (row: SaltMap): boolean =>
  'full_ret' in row ||
  'alter_time' in row ||
  typeof row.success === 'string' ||
  typeof row.success === 'number' ||
  (typeof row.return === 'string' && !('retcode' in row) && /^(?:\{|\[)/.test(row.return));

/** A row as the fields of a return event. `alter_time` is not used: it is in the database's time zone. */
export function fieldsOfSqlRow(row: SaltMap): SaltMap {
  const full = jsonColumn(row.full_ret);
  const { jid, id, fun } = row;
  if (isMap(full) && 'return' in full) return { fun, ...full, jid, id };
  const success = !/^(?:0|f|false)$/i.test(String(row.success));
  // The sqlite3 returner keeps only the return, and keeps it in `full_ret`.
  return {
    jid,
    id,
    fun,
    fun_args: jsonColumn(row.fun_args),
    success,
    return: 'return' in row ? jsonColumn(row.return) : full,
  };
}
