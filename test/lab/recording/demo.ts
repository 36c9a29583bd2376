import type { SaltOptions } from '../salt.ts';
import { orchestrate, pillar, type Scenario } from './scenarios.ts';

const WEB_NODES = Array.from({ length: 8 }, (_, index) => `web0${index + 1}`);

/** The fleet that `salt/shop` deploys to. */
export const DEMO_LAB: SaltOptions = { minions: ['lb1', 'db1', 'db2', 'cache1', ...WEB_NODES], api: false };

const deploy = (values: object): Scenario => orchestrate('shop.deploy', pillar(values));

/** A release that goes well, then one that is slow on one node, fails on two and is rolled back. */
export const DEMO_SCENARIOS: Record<string, Scenario> = {
  previous: deploy({ metadata: { release: '2.13.4', ticket: 'SHOP-1874' } }),
  deploy: deploy({
    metadata: { release: '2.14.0', ticket: 'SHOP-1902' },
    slow_nodes: ['web03'],
    broken_nodes: ['web06', 'web07'],
  }),
};
