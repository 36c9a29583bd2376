/** Moves the packages of formats 2 and 3, which had a row each, into sets. */
import { atOnce } from '../../lockstep.ts';
import type { Micros } from '../../salt/clock.ts';
import { packagesChangedBy } from '../../salt/packages.ts';
import type { Sql } from '../sql.ts';
import { packageRow } from '../write/packed.ts';
import { REPORT } from './schema.ts';
import { addReport } from './write.ts';

const RESULTS_AT_ONCE = 200;

/** The rows are in `old_packages`. They are read as Salt's changes again, since some were holds and not versions. */
export function upgradePackages(sql: Sql): void {
  type Old = {
    time: Micros;
    run: number;
    position: number;
    node: number;
    state: number;
    real: number;
    changes: string;
  };
  for (let after: [Micros, number, number] = [-1, 0, 0]; ;) {
    const results = sql.all<Old>(
      `SELECT time, state_run AS run, position, r.node, r.state, r.real_change AS real,
         json_group_object(p.name, json_object('old', p.old, 'new', p.new)) AS changes
       FROM old_packages p CROSS JOIN history_results r USING (time, state_run, position)
       WHERE (time, state_run, position) > (?, ?, ?) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3 LIMIT ${RESULTS_AT_ONCE}`,
      after,
    );
    if (results.length === 0) return sql.exec('DROP TABLE old_packages');
    for (const { time, run, position, node, state, real, changes } of results) {
      after = [time, run, position];
      const all = packagesChangedBy('pkg.installed', JSON.parse(changes), (text) => text).map(packageRow);
      const kind = real ? REPORT.changed : REPORT.dry;
      if (all.length > 0) atOnce(addReport(sql, { key: after, node, state, at: time, kind }, all));
    }
  }
}
