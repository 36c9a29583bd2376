import fc from 'fast-check';
import { expect, test } from 'vitest';
import { packNumbers, unpackNumbers } from '../../../exporter/src/store/records/packed-numbers.ts';

test('whole numbers up to the microseconds of a century come back as they were', () => {
  const number = fc.oneof(fc.integer({ min: -300, max: 300 }), fc.integer({ min: -4e15, max: 4e15 }));
  fc.assert(
    fc.property(fc.array(number), (numbers) => {
      expect(unpackNumbers(packNumbers(numbers))).toEqual(numbers);
    }),
    { seed: 1 },
  );
});
