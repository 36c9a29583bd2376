/** The runs that are over. They are filed by when they closed here, which also starts their retention time. */
import type { RunView } from '../progress/live-runs.ts';
import type { Findings, RunSummary } from '../progress/views.ts';
import type { Trace } from '../trees/tree.ts';
import { type Database, sortable } from './database.ts';

type Kind = RunSummary['kind'];

/** Scheduled state runs can outnumber orchestrations by thousands, so each kind has its own list. Jobs go first. */
const KINDS: readonly Kind[] = ['job', 'orchestration'];
const KEYS = { list: 'history/', run: 'run/', nodes: 'run-nodes/' };
/** The latest runs are also listed from memory, since the disk may not have them yet. */
const RECENT_RUNS = 200;
/** While the disk takes nothing, no more than this waits for it. */
const MAX_PENDING_BYTES = 64 * 1024 * 1024;
const ERASED_AT_ONCE = 1000;

/** A run in the list. */
export interface Listed {
  summary: RunSummary;
  /** In milliseconds, on the exporter's clock. */
  closedAt: number;
}

/** All that is kept of a run. */
export interface PastRun {
  trace: Trace;
  findings: Findings;
  closedAt: number;
}

const listKey = ({ summary, closedAt }: Listed): string =>
  `${KEYS.list}${summary.kind}/${sortable(closedAt)}/${summary.jid}`;

/** The history of runs. */
export class History {
  /** Rises with every change. */
  version = 0;
  readonly #database: Database;
  readonly #dropped: (count: number) => void;
  #recent: Listed[] = [];

  /** `dropped` is told of runs that go for lack of room, and not of those whose time is up. */
  constructor(database: Database, dropped: (count: number) => void) {
    this.#database = database;
    this.#dropped = dropped;
  }

  /** Adds a run, in place of an earlier account of it that had given it up. */
  add({ trace, summary, rows }: RunView, findings: Findings, closedAt: number): void {
    if (this.#database.pendingBytes > MAX_PENDING_BYTES) return this.#dropped(1);
    const listed = { summary, closedAt };
    this.#database.put(listKey(listed), listed);
    this.#database.put(KEYS.run + summary.jid, { trace, findings, closedAt } satisfies PastRun);
    this.#database.put(
      KEYS.nodes + summary.jid,
      rows.map(({ node }) => node),
    );
    if (this.#recent.unshift(listed) > RECENT_RUNS) this.#recent.pop();
    this.version++;
  }

  run(jid: string): Promise<PastRun | undefined> {
    return this.#database.get(KEYS.run + jid);
  }

  /** The names of a run's nodes. */
  async nodesOf(jid: string): Promise<string[]> {
    return (await this.#database.get<string[]>(KEYS.nodes + jid)) ?? [];
  }

  /** The runs of these kinds, from the one that closed last. */
  async *newestFirst(kinds: readonly Kind[] = KINDS): AsyncGenerator<Listed> {
    const seen = new Set<string>();
    const isNew = ({ summary }: Listed): boolean => !seen.has(summary.jid) && !!seen.add(summary.jid);
    yield* this.#recent.filter((listed) => kinds.includes(listed.summary.kind) && isNew(listed));

    const lists = kinds.map((kind) => this.#database.entries<Listed>(`${KEYS.list}${kind}/`, true));
    const advance = async (index: number): Promise<Listed | undefined> => {
      const next = await lists[index]!.next();
      return next.done ? undefined : next.value[1];
    };
    try {
      const heads = await Promise.all(lists.map((_list, index) => advance(index)));
      for (;;) {
        const index = heads.reduce(
          (best, head, at) => ((head?.closedAt ?? 0) > (heads[best]?.closedAt ?? 0) ? at : best),
          0,
        );
        const head = heads[index];
        if (!head) return;
        if (isNew(head)) yield head;
        heads[index] = await advance(index);
      }
    } finally {
      await Promise.all(lists.map((list) => list.return(undefined)));
    }
  }

  /** Of the wanted among the latest runs, those that are some node's last under `keyOf`, from the newest. */
  async *lastOfEachNode(
    wanted: (run: RunSummary) => boolean,
    keyOf: (run: RunSummary, node: string) => string,
    latest: number,
  ): AsyncGenerator<PastRun> {
    const seen = new Set<string>();
    let left = latest;
    for await (const { summary } of this.newestFirst()) {
      if (left-- <= 0) return;
      if (!wanted(summary)) continue;
      const before = seen.size;
      for (const node of summary.node === null ? await this.nodesOf(summary.jid) : [summary.node]) {
        seen.add(keyOf(summary, node));
      }
      const run = seen.size > before ? await this.run(summary.jid) : undefined;
      if (run) yield run;
    }
  }

  /** Deletes the runs that closed before this time. */
  async expire(before: number): Promise<void> {
    for (const kind of KINDS) {
      const expired: Listed[] = [];
      for await (const [, listed] of this.#database.entries<Listed>(`${KEYS.list}${kind}/`)) {
        if (listed.closedAt >= before) break;
        if (expired.push(listed) >= ERASED_AT_ONCE) await this.#erase(expired.splice(0).map(listKey));
      }
      await this.#erase(expired.map(listKey));
    }
  }

  /** Drops the oldest share of one kind of run, and says whether there were any. */
  async shed(kind: Kind, share: number): Promise<boolean> {
    const keys = await this.#database.keys(`${KEYS.list}${kind}/`);
    const oldest = keys.slice(0, Math.ceil(keys.length * share));
    await this.#erase(oldest);
    if (oldest.length > 0) this.#dropped(oldest.length);
    return oldest.length > 0;
  }

  async #erase(listKeys: string[]): Promise<void> {
    if (listKeys.length === 0) return;
    const jids = new Set(listKeys.map((key) => key.split('/').slice(3).join('/')));
    await this.#database.erase([...listKeys, ...[...jids].flatMap((jid) => [KEYS.run + jid, KEYS.nodes + jid])]);
    this.#recent = this.#recent.filter(({ summary }) => !jids.has(summary.jid));
    this.version++;
  }
}
