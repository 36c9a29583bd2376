import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Sql } from '../../../exporter/src/history/sql.ts';
import { Closings } from '../../../exporter/src/history/tables/closings.ts';

const time = fc.oneof(fc.nat(300_000), fc.constantFrom(0, 59_999, 59_999.5, 60_000));
/** A row closes, closes again or, with no time, is deleted. */
const changes = fc.array(fc.tuple(fc.nat(100), fc.option(time)), { maxLength: 80, size: 'max' });

test('rows are found as by an index, in whatever order they close, and leave nothing behind', () => {
  const [sql, closings] = [Sql.inMemory(), new Closings('job')];
  sql.exec(`CREATE TABLE job_records (id INTEGER PRIMARY KEY, closed INTEGER NOT NULL); ${closings.schema}`);
  fc.assert(
    fc.property(changes, time, time, (all, from, length) => {
      for (const [id, closed] of all) {
        if (closed === null) sql.run('DELETE FROM job_records WHERE id = ?', [id]);
        else sql.run('INSERT INTO job_records VALUES (?1, ?2) ON CONFLICT DO UPDATE SET closed = ?2', [id, closed]);
        closings.add(sql, [id]);
      }
      const window = { from, to: from + length };
      expect(sql.column(`SELECT r.id FROM ${closings.between()}`, window)).toEqual(
        sql.column('SELECT id FROM job_records WHERE closed BETWEEN :from AND :to ORDER BY closed, id', window),
      );
      expect(closings.earliest(sql)).toBe(sql.value('SELECT min(closed) FROM job_records'));
      expect(closings.latest(sql)).toBe(sql.value('SELECT max(closed) FROM job_records'));
      sql.run('DELETE FROM job_records');
      expect(sql.value('SELECT count(*) FROM job_closings')).toBe(0);
    }),
    { seed: 20_270_102, numRuns: 50 },
  );
});
