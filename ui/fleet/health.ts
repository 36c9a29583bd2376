/** How a node's health, and a key that is not accepted, are shown. */
import type { FleetAnswer, FleetRow } from '../../exporter/src/contract/fleet.ts';
import type { KeyState, NodeHealth } from '../../exporter/src/contract/health.ts';
import { countBy } from '../../exporter/src/contract/lists.ts';
import type { Status } from '../../exporter/src/contract/types.ts';

/** A node's health, or else the state of its key. */
export type Standing = NodeHealth | Exclude<KeyState, 'accepted'>;

/** Worst first. */
export const HEALTH_LOOKS: Record<Standing, { label: string; status: Status; description: string }> = {
  down: { label: 'Down', status: 'no_return', description: 'Did not answer its last job, and has not been seen since' },
  failing: {
    label: 'Failing',
    status: 'failure',
    description: 'A state failed, or did not compile, in its latest run',
  },
  overdue: { label: 'Overdue', status: 'incomplete', description: 'Its regular highstate has stopped' },
  drifted: { label: 'Drifted', status: 'incomplete', description: 'A state changes in every run, or would change' },
  no_highstate: { label: 'No highstate', status: 'skip', description: 'No highstate of it is known' },
  pending: { label: 'Key pending', status: 'waiting', description: 'Its key waits to be accepted' },
  denied: { label: 'Key denied', status: 'incomplete', description: 'It came with another key than the accepted one' },
  ok: { label: 'OK', status: 'success', description: 'Nothing is known to be wrong' },
  rejected: { label: 'Key rejected', status: 'skip', description: 'Its key was rejected' },
};

export const standingOf = ({ health, key }: Pick<FleetRow, 'health' | 'key'>): Standing => (health ?? key) as Standing;

/** A standing, with how many nodes have it and the filter that lists them. */
export type StandingCount = (typeof HEALTH_LOOKS)[Standing] & {
  standing: Standing;
  count: number;
  filter: { health?: Standing; key?: Standing };
};

/** The standings that some node has, worst first. */
export function standingsOf({ healthCounts, keyCounts }: FleetAnswer): StandingCount[] {
  const counts = { ...healthCounts, ...keyCounts };
  return (Object.keys(HEALTH_LOOKS) as Standing[])
    .map((standing) => ({
      ...HEALTH_LOOKS[standing],
      standing,
      count: counts[standing],
      filter: standing in healthCounts ? { health: standing } : { key: standing },
    }))
    .filter(({ count }) => count > 0);
}

/** The globs that most of these names fit, such as `web*.dc2`, each with how many do. A name's first number varies. */
export function commonGlobs(names: readonly string[], most: number): [glob: string, count: number][] {
  return [...countBy(names, (name) => name.replace(/\d+/, '*'))]
    .filter(([, count]) => count > 1)
    .sort((a, b) => b[1] - a[1])
    .slice(0, most);
}
