import fc from 'fast-check';
import { expect, test } from 'vitest';
import { table } from '../../../../exporter/src/cli/terminal/table.ts';
import { widthOf } from '../../../../exporter/src/cli/terminal/text.ts';

const JID = '20260115090000000000';
const COLUMNS = [
  { title: 'JID', cell: () => JID, type: 'id' },
  { title: 'STEP', cell: (row) => row[0], type: 'path' },
  { title: 'USER', cell: (row) => row[1], rank: 2 },
  { title: 'REASON', cell: (row) => row[2], rank: 1 },
];

test('a table of any text fits its width, keeps its ids, and has no control character', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab 漢😀\n\x1b\x9b'), maxLength: 80, size: 'max' });
  const rows = fc.array(fc.tuple(text, text, text), { minLength: 1, maxLength: 4 });
  const property = fc.property(rows, fc.integer({ min: 40, max: 200 }), (rows, width) => {
    const { lines } = table(COLUMNS, rows, width);
    expect(lines.filter((line) => widthOf(line) > width || /\p{Cc}/u.test(line))).toEqual([]);
    expect(lines.filter((line) => line.startsWith(JID))).toHaveLength(rows.length);
  });
  fc.assert(property, { seed: 1 });
});

test('the least important column is left out first, and a path keeps its end', () => {
  const row = ['Deploy node n2 › Install', 'a long user name', 'port 8080 is in use'];
  expect(table(COLUMNS, [row], 50)).toEqual({
    lines: ['JID                   STEP           REASON', `${JID}  …n2 › Install  port 8080 is…`],
    hidden: ['USER'],
  });
});
