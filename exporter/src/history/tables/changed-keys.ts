/** The column `history_results.changed`: a JSON list of keys, or the position of one of the lists that most changes have. */

/** Those of `file.managed` and of `cmd.run`. Stored rows refer to their positions, so only add to the end. */
const COMMON_LISTS = [['diff'], ['pid', 'retcode', 'stdout', 'stderr']].map((keys) => JSON.stringify(keys));

/** The column for these keys. */
export function keysColumn(keys: readonly string[]): string {
  const json = JSON.stringify(keys);
  const common = COMMON_LISTS.indexOf(json);
  return common < 0 ? json : String(common);
}

/** The JSON that the column of the result `r` stands for. */
export const KEYS_JSON = `CASE r.changed ${COMMON_LISTS.map((json, at) => `WHEN '${at}' THEN '${json}'`).join(' ')} ELSE r.changed END`;
