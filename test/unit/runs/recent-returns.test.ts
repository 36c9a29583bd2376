import { expect, test } from 'vitest';
import { RecentReturns, wideHash } from '../../../exporter/src/runs/intake/recent-returns.ts';
import { fleet } from '../../support/scene.ts';

test('the latest 65,536 returns are found, each with its last values, and no others', () => {
  const recent = new RecentReturns();
  const nodes = fleet(20_000).map(wideHash);
  const keyOf = (index) => [nodes[index % nodes.length]!, Math.floor(index / nodes.length)] as const;
  const indexes = [...Array(150_000).keys()];
  for (const index of indexes) recent.add(...keyOf(index), index, 0);
  const found = indexes.filter((index) => recent.times[recent.find(...keyOf(index)) ?? -1] === index);
  expect([found.length, found[0]]).toEqual([65_536, 150_000 - 65_536]);
  expect(recent.find(...keyOf(0))).toBeUndefined();
  recent.add(...keyOf(149_999), 0, 7);
  expect(recent.values[recent.find(...keyOf(149_999))!]).toBe(7);
});
