/** Makes the API's rows of problems. */
import type { ProblemRow } from '../../contract/problems.ts';
import type { Effort } from '../../contract/queries.ts';
import { foldedId } from '../../trees/problem-ids.ts';
import { packId, type Sql } from '../sql.ts';
import { type Evidence, weigh } from './evidence.ts';
import { OPEN, type Beginning } from './schema.ts';

const MAX_NAMED_NODES = 100;

/** A problem without the lists of its nodes. `imported` says that the failure at `since` came from an import. */
export type BriefProblem = Omit<ProblemRow, 'nodes' | 'openNodes' | 'nodeCount'> & { imported: boolean };

type Copied = 'id' | 'kind' | 'cause' | 'sls' | 'state' | 'function' | 'subject' | 'reason' | 'failures';
type Times = 'since' | 'firstSeen' | 'lastSeen' | 'resolvedAt';

/** A row of `history_problems`, with its times in milliseconds. */
export interface SavedProblem extends Pick<ProblemRow, Copied | Times> {
  row: number;
  back: number;
  openNodes: number;
  origin: Beginning;
  evidence: string | null;
  settled: number;
}

const SAVED = `json_object('row', id, 'id', public_id,
  ${['kind', 'cause', 'sls', 'state', 'function', 'subject', 'reason', 'failures'].map((name) => `'${name}', ${name}`).join()},
  'since', since / 1000, 'firstSeen', first_seen / 1000, 'lastSeen', last_seen / 1000, 'resolvedAt', resolved_at / 1000,
  'back', first_seen < since, 'openNodes', iif(kind = 'step' OR key GLOB 'orchestration *', 0, open_nodes),
  'origin', json(origin), 'evidence', evidence || '',
  'settled', settled_until IS NOT NULL)`;

export const readProblems = (sql: Sql, condition: string, values: (string | number)[] = []): SavedProblem[] =>
  sql.collect(SAVED, `history_problems WHERE since IS NOT NULL AND ${condition}`, values);

/** The run of the job in which something began, as it is known by now. */
export function runOf(sql: Sql, [jid, run]: Beginning): string {
  return sql.value('SELECT run FROM history_jobs WHERE packed_jid = ?', [packId(jid)]) ?? run;
}

export function briefOf(sql: Sql, saved: SavedProblem, fresh?: Evidence): BriefProblem {
  const { row: _row, settled: _settled, back, openNodes, origin, evidence: text, id, ...copied } = saved;
  const evidence = fresh ?? (text === null ? undefined : (JSON.parse(text) as Evidence));
  const { suspects = [], fixedBy = [], comparedNodes = 0, newOnNodes = 0 } = evidence ?? {};
  return {
    id,
    status: saved.resolvedAt === null ? 'open' : 'resolved',
    back: back === 1,
    ...copied,
    folded: id === foldedId(id),
    openNodeCount: openNodes,
    ...{ firstRun: runOf(sql, origin), user: origin[2], master: origin[3], imported: origin[4] },
    ...{ compared: evidence !== undefined, comparedNodes, newOnNodes, suspects, fixedBy },
  };
}

/** How many state runs a question reads to work out evidence that is not settled, or is missing. A million take 4 s. */
const MAX_READ: Record<Effort, { unsettled: number; missing: number }> = {
  saved: { unsettled: 0, missing: 0 },
  quick: { unsettled: 20_000, missing: 40_000 },
  whole: { unsettled: 40_000, missing: 1_000_000 },
};

/** Gives a function that makes whole rows. Use it for one question. */
export function rowMaker(sql: Sql, effort: Effort): (saved: SavedProblem) => ProblemRow {
  let read = 0;
  const nodesBySets = new Map<string, Pick<ProblemRow, 'nodeCount' | 'nodes' | 'openNodes'>>();
  const nodesOf = (sets: string): NonNullable<ReturnType<typeof nodesBySets.get>> => {
    const episodes = sql.collect<[node: string, isOpen: number]>(
      `json_array(node, ended = ${OPEN})`,
      "json_each(?) s CROSS JOIN history_episodes ON problems = s.value WHERE node <> ''",
      [sets],
    );
    const [all, open] = [episodes, episodes.filter(([, isOpen]) => isOpen)].map((some) =>
      [...new Set(some.map(([node]) => node))].sort(),
    );
    return {
      nodeCount: all!.length,
      nodes: all!.slice(0, MAX_NAMED_NODES),
      openNodes: open!.slice(0, MAX_NAMED_NODES),
    };
  };
  const weighed = ({ row, settled, evidence }: SavedProblem): Evidence | undefined => {
    const most = settled ? 0 : MAX_READ[effort][evidence === null ? 'missing' : 'unsettled'];
    for (const steps = weigh(sql, row); read < most;) {
      const { done, value } = steps.next();
      if (done) return value;
      read = Math.min(read + value, most);
    }
    return undefined;
  };
  return (saved) => {
    const select = 'SELECT json_group_array(problems) FROM history_problem_members WHERE problem = ?';
    const sets = sql.value<string>(select, [saved.row])!;
    if (!nodesBySets.has(sets)) nodesBySets.set(sets, nodesOf(sets));
    const { imported: _imported, ...brief } = briefOf(sql, saved, weighed(saved));
    return { ...brief, ...nodesBySets.get(sets)! };
  };
}
