/** One run on disk. Its summary is read at once, and the rest when it is asked for. */
import { byText } from '../../contract/lists.ts';
import type { NodeRow, RunSummary } from '../../contract/runs.ts';
import { packId, type Sql } from '../../history/sql.ts';
import { findNode } from '../../history/tables/nodes.ts';
import { PAST_RUN, type PastRun } from '../records/past-run.ts';
import { type NodeRecord, putNodes } from './node-records.ts';
import { unpack, unpackText } from './packing.ts';
import { TRACE_BYTES } from './schema.ts';
import { fromTemplate, type RunColumns } from './templates.ts';

interface Row extends RunColumns {
  closed: number;
  nodeId: number | null;
  template: number | null;
  summary: Buffer;
}

type Head = RunSummary & { order: number };

const RUN = `SELECT j.jid, lower(hex(${TRACE_BYTES})) AS traceId, n.name AS node, n.id AS nodeId,
    started, closed, template, summary
  FROM run_records r CROSS JOIN history_jobs j ON j.id = r.id LEFT JOIN history_nodes n ON n.id = r.node WHERE r.id = ?`;

/** The id of the run with this jid. */
export const runIdOf = (sql: Sql, jid: string): number | undefined =>
  sql.value('SELECT r.id FROM history_jobs j CROSS JOIN run_records r ON r.id = j.id WHERE packed_jid = ?', [
    packId(jid),
  ]);

const groupsOf = (sql: Sql, run: number): [id: number, nodes: number[]][] =>
  sql.collect('json_array(id, json(nodes))', 'run_node_groups WHERE run = ?', [run]);

/** The nodes that have a row in a run. */
export function nodeIdsOf(sql: Sql, run: number): number[] {
  const only = sql.value<number>('SELECT node FROM run_records WHERE id = ?', [run]);
  return only === undefined ? groupsOf(sql, run).flatMap(([, nodes]) => nodes.filter(Boolean)) : [only];
}

/** A node's two lines of JSON in a group: its row or null, and its parts. Most questions need only one of them, so each is parsed when it is read. */
class GroupedNode implements NodeRecord {
  readonly id: number;
  readonly rowJson: string;
  readonly #partsJson: string;

  constructor(id: number, rowJson: string, partsJson: string) {
    this.id = id;
    this.rowJson = rowJson;
    this.#partsJson = partsJson;
  }

  get row(): NodeRecord['row'] {
    return (JSON.parse(this.rowJson) as NodeRow | null) ?? undefined;
  }

  get parts(): NodeRecord['parts'] {
    return JSON.parse(this.#partsJson) as NodeRecord['parts'];
  }
}

/** A run's rows. */
export class StoredRun {
  readonly id: number;
  readonly summary: RunSummary;
  readonly closedAt: number;
  /** See `RunView`. */
  readonly order: number;
  readonly #sql: Sql;
  readonly #summaryJson: string | undefined;
  /** The rest of a run with a template, which is read whole. */
  readonly #whole: { tree: unknown; record: NodeRecord; nodeId: number } | undefined;

  constructor(sql: Sql, id: number) {
    const row = sql.get<Row>(RUN, [id])!;
    let head: Head;
    if (row.template === null) {
      this.#summaryJson = unpackText(row.summary);
      head = JSON.parse(this.#summaryJson) as Head;
    } else {
      const texts = new Map<number, string>();
      const textOf = (text: number): string =>
        texts.get(text) ?? texts.set(text, sql.value('SELECT text FROM run_texts WHERE id = ?', [text])!).get(text)!;
      const whole = JSON.parse(fromTemplate(row.template, row.summary, row, textOf)) as [Head, unknown, NodeRecord];
      head = whole[0];
      this.#whole = { tree: whole[1], record: whole[2], nodeId: row.nodeId! };
    }
    const { order, ...summary } = head;
    this.id = id;
    this.summary = summary;
    this.order = order;
    this.closedAt = row.closed;
    this.#sql = sql;
  }

  /** Its tree with these nodes in it, and its findings. Call it once. */
  tree(nodes: readonly NodeRecord[]): PastRun {
    const run = PAST_RUN.decode(
      this.#whole?.tree ??
        unpack(this.#sql.value('SELECT tree FROM run_records WHERE id = ?', [this.id])!, this.#summaryJson),
    );
    putNodes(run.trace.tree, nodes);
    return { ...run, closedAt: this.closedAt };
  }

  /** All of its nodes, or those with these ids. */
  nodes(ids?: readonly number[]): NodeRecord[] {
    const wanted = ids && new Set(ids);
    const isWanted = (node: number): boolean => wanted?.has(node) ?? true;
    if (this.#whole) return isWanted(this.#whole.nodeId) ? [this.#whole.record] : [];
    return this.#grouped(isWanted);
  }

  /** The JSON list of its nodes' rows, by name. None is parsed. */
  rowsJson(): string {
    if (this.#whole) return JSON.stringify([this.#whole.record.row]);
    const nodes = this.#grouped((id) => id > 0);
    const names = new Map(
      this.#sql.collect<[number, string]>(
        'json_array(n.id, name)',
        'json_each(?) CROSS JOIN history_nodes n ON n.id = value',
        [JSON.stringify(nodes.map(({ id }) => id))],
      ),
    );
    const named = nodes.map(({ id, rowJson }) => ({ name: names.get(id), rowJson }));
    return `[${named
      .sort((a, b) => byText(a.name, b.name))
      .map(({ rowJson }) => rowJson)
      .join()}]`;
  }

  node(name: string): NodeRecord | undefined {
    const id = findNode(this.#sql, name);
    return id === undefined ? undefined : this.nodes([id]).find(({ row }) => row?.node === name);
  }

  hasRowFor(name: string): boolean {
    const key = [findNode(this.#sql, name) ?? null, this.summary.startTime, this.id];
    return this.#sql.value('SELECT 1 FROM run_nodes WHERE node = ? AND started = ? AND run = ?', key) !== undefined;
  }

  #grouped(isWanted: (node: number) => boolean): GroupedNode[] {
    return groupsOf(this.#sql, this.id).flatMap(([group, nodes]) => {
      if (!nodes.some(isWanted)) return [];
      const packed = this.#sql.value<Buffer>('SELECT records FROM run_node_groups WHERE id = ?', [group])!;
      const lines = unpackText(packed).split('\n');
      return nodes.flatMap((id, at) => (isWanted(id) ? new GroupedNode(id, lines[2 * at]!, lines[2 * at + 1]!) : []));
    });
  }
}
