import type { JobRow } from '../jobs.ts';
import { JOB_ORIGINS } from '../queries.ts';
import type { Status } from '../runs.ts';
import { countsText, STATUS_TEXT } from '../wording/runs.ts';
import { MASTER_COLUMN, textColumn } from './columns.ts';
import type { QuestionDefinition, TableColumn } from './definition.ts';
import { timeCell } from './fields.ts';
import { glob, RUN_FILTERS, RUN_LIST_FILTERS } from './parameters.ts';

const { node, user, ...others } = RUN_FILTERS;

const statusText = (status: Status, { dry }: JobRow): string =>
  `${STATUS_TEXT[status].mark} ${STATUS_TEXT[status].word}${dry ? ' (dry run)' : ''}`;

export const jobs = {
  summary: 'List the jobs of every function that may change something, newest first.',
  operationId: 'listJobs',
  list: 'jobs',
  filters: {
    node,
    function: glob(
      'Function',
      "the job's function, or a glob; only this lists those that just read, such as test.ping",
      'pkg.*',
    ),
    user,
    result: {
      ...RUN_LIST_FILTERS.result,
      help: "the job's result, or with a node that node's",
      description: "The job's status, or with `node` that node's.",
    },
    subject: glob('Subject', 'a package, service or SLS that the call names, or a glob', 'nginx'),
    origin: { label: 'Origin', placeholder: 'ORIGIN', choices: JOB_ORIGINS, help: `one of ${JOB_ORIGINS.join(', ')}` },
    ...others,
    sls: glob('SLS', 'an SLS that the call names, or a glob', 'nginx.*'),
    package: glob('Package', 'a package that a pkg.* call names, or a glob', 'openssl'),
  },
  fields: {
    time: 'time',
    jid: 'text',
    run: 'text',
    function: 'text',
    subject: 'text',
    target: 'text',
    user: 'text',
    origin: 'text',
    master: 'text',
    status: 'text',
    nodeCounts: 'counts',
    reason: 'text',
    nodeStatus: 'text',
    nodeReason: 'text',
    onlyNode: 'text',
    seconds: 'seconds',
    dry: 'boolean',
    arguments: 'pairs',
  },
  columns(_query, rows): TableColumn<JobRow>[] {
    const isOfNode = rows.some((row) => row.nodeStatus);
    const shown = (row: JobRow): Status => row.nodeStatus ?? row.status;
    return [
      { title: 'START (UTC)', cell: (row) => timeCell(row.time), type: 'id' },
      textColumn('jid', { type: 'id' }),
      {
        title: 'JOB',
        cell: (row) => [row.function, row.subject ?? [], ...Object.values(row.arguments)].flat().join(' '),
      },
      { title: 'USER', cell: (row) => row.user ?? (row.origin === 'salt-call' ? '(salt-call)' : '') },
      {
        title: isOfNode ? 'ON THE NODE' : 'RESULT',
        cell: (row) => statusText(shown(row), row),
        type: 'id',
        look: shown,
      },
      { title: 'NODES', cell: (row) => row.onlyNode ?? countsText(row.nodeCounts), rank: isOfNode ? 3 : 1 },
      textColumn('target', { rank: 4 }),
      MASTER_COLUMN,
      { title: 'REASON', cell: (row) => (isOfNode ? row.nodeReason : row.reason) ?? '', rank: 2 },
    ];
  },
  empty: 'No jobs.',
} as const satisfies QuestionDefinition<JobRow>;
