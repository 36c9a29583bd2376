import { expect, test } from 'vitest';
import { free } from '../../../exporter/src/store/free.ts';

test('only bytes that have a buffer to themselves are freed, also if they are given twice', () => {
  const [own, shared] = [new Uint8Array(100), new Uint8Array(100)];
  free([own, own, shared.subarray(1), new Uint8Array(0)]);
  free([own]);
  expect([own.length, shared.length]).toEqual([0, 100]);
});
