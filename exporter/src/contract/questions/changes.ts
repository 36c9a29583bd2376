import type { ChangeRow } from '../history.ts';
import { changedText } from '../wording/changes.ts';
import { MASTER_COLUMN, stateColumns, textColumn } from './columns.ts';
import type { QuestionDefinition, TableColumn } from './definition.ts';
import { RUN_FIELD_NAMES, STATE_FIELD_NAMES, STATE_FIELDS, timeCell } from './fields.ts';
import { NAMED_STATE_FILTERS } from './parameters.ts';

const changedCell = (row: ChangeRow): string => (row.result === 'failure' ? '✗ failed: ' : '') + changedText(row);

export const changes = {
  summary: 'List what states and package jobs changed on each node, newest first.',
  operationId: 'listChanges',
  list: 'changes',
  filters: NAMED_STATE_FILTERS,
  fields: {
    time: 'time',
    node: 'text',
    run: 'text',
    jid: 'text',
    user: 'text',
    traceId: 'text',
    result: 'text',
    ...STATE_FIELDS,
    changed: 'list',
    packages: 'packages',
    values: 'pairs',
    reason: 'text',
    master: 'text',
  },
  frameOrder: ['time', 'node', ...STATE_FIELD_NAMES, 'changed', 'packages', 'values', 'result', ...RUN_FIELD_NAMES],
  columns: (): TableColumn<ChangeRow>[] => [
    { title: 'TIME (UTC)', cell: (row) => timeCell(row.time), type: 'id' },
    textColumn('node'),
    MASTER_COLUMN,
    ...stateColumns({ sls: 1, function: 3, name: 4 }),
    { title: 'CHANGED', cell: changedCell, look: (row) => (row.result === 'failure' ? 'failure' : undefined) },
    textColumn('user', { rank: 5 }),
    textColumn('run', { type: 'id', rank: 2 }),
  ],
  empty: 'No changes.',
} as const satisfies QuestionDefinition<ChangeRow>;
