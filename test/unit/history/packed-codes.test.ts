import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NOT_RUN, WOULD_CHANGE } from '../../../exporter/src/history/tables/durations.ts';
import { floorsAround } from '../../../exporter/src/history/tables/packed-codes.ts';
import { encodeRecord, packRecord, StateRunRecord } from '../../../exporter/src/history/tables/records.ts';
import { at, jobOf, openHistory, stateRun } from '../../support/history/fixtures.ts';
import { seeded } from '../../support/scene.ts';

/** A record whose first and last states have changed, and whose codes are then replaced. */
function recordWith(codes) {
  const outcomes = codes.map((_, at) => [`s${at}`, at === 0 || at === codes.length - 1 ? 'changed' : 'unchanged']);
  const run = stateRun(1, Object.fromEntries(outcomes));
  const bytes = Buffer.from(encodeRecord(run, run.results), 'latin1');
  bytes.set(codes, 33);
  return bytes;
}

function contentsOf(bytes, floors) {
  const record = new StateRunRecord(new DataView(Uint8Array.from(bytes).buffer), 0, () => floors);
  expect(record.end).toBe(bytes.length);
  const offsets = Int32Array.from({ length: record.stateCount }, (_, at) => 257 * at);
  const [counts, marks, wouldChange] = [new Int32Array(257 * offsets.length), [], []];
  record.countCodes(counts, { offsets }, 1);
  record.forEachMark((...mark) => marks.push(mark));
  record.forEachWouldChange((position) => wouldChange.push(position));
  const codes = Array.from(offsets, (_, at) => record.code(at));
  return { time: record.time, codes, counts: counts.join(''), marks, wouldChange };
}

test('a packed record reads as it did before, and is never longer', () => {
  const code = fc.oneof(fc.nat(255), fc.constantFrom(0, WOULD_CHANGE, NOT_RUN));
  const change = fc.oneof(
    { weight: 12, arbitrary: fc.integer({ min: -16, max: 16 }) },
    { weight: 1, arbitrary: fc.integer({ min: -255, max: 255 }) },
  );
  const sizes = new Set();
  fc.assert(
    fc.property(fc.array(fc.tuple(code, fc.noBias(change)), { minLength: 1, maxLength: 90, size: 'max' }), (states) => {
      const floors = floorsAround(Uint8Array.from(states, ([usual]) => usual));
      const plain = recordWith(states.map(([usual, by]) => Math.min(Math.max(usual + by, 0), 255)));
      const packed = packRecord(plain, { id: 7, codes: floors });
      expect(contentsOf(packed, floors)).toEqual(contentsOf(plain, undefined));
      sizes.add(Math.sign(packed.length - plain.length));
    }),
    { seed: 20_270_102, numRuns: 200 },
  );
  expect(sizes).toEqual(new Set([-1, 0]));
});

test('the bytes of a packed record never change', () => {
  const codes = [0, 1, 30, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 31, 2];
  const packed = packRecord(recordWith(codes), { id: 7, codes: new Uint8Array(16) });
  const [numbers, steps, exception, marks] = ['0201108007000000', '2078000000000000c017', '0e001f', '010000003d000000'];
  expect(packed.toString('hex', 24)).toBe(`${numbers}02${steps}${exception}${marks}`);
});

function hourlyRuns() {
  const random = seeded(1);
  const outcome = () => ['failed', 'changed', 'skipped', 'would_change'][Math.floor(random() * 150)] ?? 'unchanged';
  const result = (at) => ({ outcome: at === 3 ? 'skipped' : outcome(), millis: 1.2 ** at * 4 ** random() });
  return Array.from({ length: 90 }, (_, index) => {
    const states = Object.fromEntries(Array.from({ length: 61 }, (_, at) => [`s${at}`, result(at)]));
    // Some come out of order, so drift is worked out again from the blocks.
    const hour = index % 7 === 6 ? index - 4.5 : index;
    return stateRun(hour, states, { node: `web${index % 3}`, job: jobOf(`j${index}`), dry: index % 10 === 9 });
  });
}

test('questions give the same answers from packed records, which take less room', () => {
  const [packed, plain] = [openHistory(), openHistory()];
  plain.sql.exec(
    "CREATE TRIGGER unfit AFTER INSERT ON history_floors BEGIN UPDATE history_floors SET codes = x'00'; END",
  );
  const answers = [packed, plain].map(({ add, reader }) => {
    add(...hourlyRuns());
    return [
      ...[{}, { by: 'node' }, { by: 'day' }, { node: ['web1'] }, { state: ['s6*'] }].map((query) =>
        reader.states({ ...query, limit: 1000 }),
      ),
      ...[10, 40, 80].map((hour) => reader.drift({ to: at(hour) })),
      reader.drift({}),
      ...[30, 39, 60].map((index) => reader.nodeStates(`j${index}`, 'web0').states),
    ];
  });
  expect(answers[0]).toEqual(answers[1]);
  const codeBytes = ({ sql }) => sql.value('SELECT sum(size - 33) FROM history_state_runs');
  expect(codeBytes(packed)).toBeLessThan(0.85 * codeBytes(plain));
});

test('a list has floors once it is shared and has had a usual run, and they go with it', () => {
  const { add, sql, writer } = openHistory();
  const floors = () => sql.value('SELECT count(*) FROM history_floors');
  const run = (hour, outcome) =>
    stateRun(hour, Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`s${at}`, outcome])));
  add(run(1, 'unchanged'), run(2, 'changed'));
  expect(floors()).toBe(0);
  add(run(3, 'unchanged'), run(4, 'unchanged'));
  expect(floors()).toBe(1);
  expect(writer.removeOldest(at(100))).toBe(4);
  expect(floors()).toBe(0);
});
