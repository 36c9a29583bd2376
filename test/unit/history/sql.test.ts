import { expect, test } from 'vitest';
import { Insert, Sql } from '../../../exporter/src/history/sql.ts';

const ROWS = new Insert('INSERT OR FAIL INTO numbers', [], ['number', 'name']);

function open() {
  const sql = Sql.inMemory();
  sql.exec('CREATE TABLE numbers (number INTEGER PRIMARY KEY, name TEXT)');
  const add = (...numbers) => numbers.forEach((number) => sql.add(ROWS, [number, `a\0${number}`]));
  return { sql, add, count: () => sql.driver.prepare('SELECT count(*) AS count FROM numbers').get().count };
}

test('the next statement sees the rows that were added, however many', () => {
  const { sql, add, count } = open();
  sql.write(() => {
    add(...Array(50).keys());
    expect(sql.value('SELECT count(*) FROM numbers')).toBe(50);
    add(50);
  });
  expect([count(), sql.value('SELECT name FROM numbers WHERE number = 50')]).toEqual([51, 'a\uFFFD50']);
  add(51);
  expect(count()).toBe(52);
});

test('a row that fails undoes its own savepoint, and no other', () => {
  const { sql, add } = open();
  sql.write(() => {
    add(1);
    expect(() => sql.savepoint(() => add(2, 1, 3))).toThrow(/UNIQUE/);
    add(4);
  });
  expect(sql.column('SELECT number FROM numbers')).toEqual([1, 4]);
});

test('the rows of a write that throws are not inserted later', () => {
  const { sql, add, count } = open();
  const fail = () => {
    add(1);
    throw new Error('a bug');
  };
  expect(() => sql.write(fail)).toThrow('a bug');
  sql.write(() => add(2));
  expect(count()).toBe(1);
});
