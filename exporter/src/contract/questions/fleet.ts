import type { FleetAnswer, FleetRow } from '../fleet.ts';
import { HEALTHS, KEY_STATES } from '../health.ts';
import { nodesText } from '../wording/findings.ts';
import { MASTER_COLUMN, textColumn } from './columns.ts';
import type { QuestionDefinition, TableColumn } from './definition.ts';
import { timeCell } from './fields.ts';
import { RUN_FILTERS } from './parameters.ts';

const LOOKS = {
  down: 'no_return',
  failing: 'failure',
  overdue: 'incomplete',
  drifted: 'incomplete',
  no_highstate: 'waiting',
  ok: 'success',
} as const;

const optionalTime = (millis: number | null | undefined): string => (millis ? timeCell(millis) : '');
const counted = (counts: Record<string, number>): string[] =>
  Object.entries(counts).flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : []));

/** These choose the nodes that a matching job was for. */
const { node, ...ofJobs } = RUN_FILTERS;

export const fleet = {
  summary: "List the nodes as they are now, worst first, with each one's health, key and last highstate.",
  operationId: 'listFleet',
  list: 'nodes',
  filters: {
    node,
    health: { label: 'Health', placeholder: 'HEALTH', choices: HEALTHS, help: HEALTHS.join(', ') },
    key: { label: 'Key', placeholder: 'STATE', choices: KEY_STATES, help: KEY_STATES.join(', ') },
    ...ofJobs,
  },
  options: {
    include: { placeholder: 'PART', choices: ['names'], help: "with JSON, also give every node's name by its health" },
  },
  asOf: true,
  windowHelp: { from: 'only the nodes seen since this time', to: 'no effect: the answer is always of the present' },
  fields: {
    node: 'text',
    master: 'text',
    health: 'text',
    key: 'text',
    since: 'time',
    lastSeen: 'time',
    'lastHighstate.time': 'time',
    'lastHighstate.result': 'text',
    'lastHighstate.run': 'text',
    drift: 'counts',
    saltVersion: 'text',
    os: 'text',
    missedRun: 'text',
  },
  columns: (): TableColumn<FleetRow>[] => [
    textColumn('node'),
    MASTER_COLUMN,
    {
      title: 'HEALTH',
      cell: (row) => row.health ?? '',
      type: 'id',
      look: (row) => LOOKS[row.health ?? 'no_highstate'],
    },
    textColumn('key', { type: 'id' }),
    { title: 'SINCE (UTC)', cell: (row) => optionalTime(row.since), type: 'id', rank: 3 },
    { title: 'LAST SEEN (UTC)', cell: (row) => optionalTime(row.lastSeen), type: 'id', rank: 1 },
    {
      title: 'HIGHSTATE (UTC)',
      cell: ({ lastHighstate: last }) =>
        last ? timeCell(last.time) + (last.result === 'failure' ? ' failed' : '') : '',
      type: 'id',
      rank: 2,
    },
    { title: 'DRIFT', cell: (row) => counted(row.drift).join(', '), rank: 4 },
    { title: 'SALT', cell: (row) => row.saltVersion ?? '', type: 'id', rank: 5 },
    textColumn('os', { rank: 6 }),
  ],
  empty: 'No nodes.',
  heading({ nodeCount, healthCounts, keyCounts }): string[] {
    const counts = [...counted(healthCounts), ...counted({ ...keyCounts, accepted: 0 })];
    return nodeCount > 0 ? [`${nodesText(nodeCount)}: ${counts.join(', ')}`] : [];
  },
} as const satisfies QuestionDefinition<FleetRow, FleetAnswer>;
