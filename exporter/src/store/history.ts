/** Finished runs. They are indexed by when they closed here, which also starts their retention time. */
import type { Findings } from '../findings/views.ts';
import type { RunView } from '../progress/live-runs.ts';
import type { RunSummary } from '../progress/views.ts';
import { type Database, isDamaged, sortable } from './database.ts';
import { type Listed, LISTED_RUN, PAST_RUN, type PastRun } from './format-1/history.ts';

type Kind = RunSummary['kind'];

/** Scheduled state runs can outnumber orchestrations by thousands, so each kind has its own list. Jobs go first. */
const KINDS: readonly Kind[] = ['job', 'orchestration'];
const KEYS = { list: 'history/', run: 'run/', nodes: 'run-nodes/' };
/** The latest runs are also listed from memory, since the disk may not have them yet. */
const RECENT_RUNS = 200;
/** While writes fail, no more than this waits in memory. */
const MAX_PENDING_BYTES = 64 * 1024 * 1024;
const ERASED_AT_ONCE = 1000;

const listKey = ({ summary, closedAt }: Listed): string =>
  `${KEYS.list}${summary.kind}/${sortable(closedAt)}/${summary.jid}`;

const jidOf = (key: string): string => key.split('/').slice(3).join('/');

/** The history of runs. */
export class History {
  /** Rises with every change. */
  version = 0;
  readonly #database: Database;
  readonly #dropped: (count: number) => void;
  #recent: Listed[] = [];
  /** For each deletion in progress, the jids that it is about to delete. `add` takes a jid back out. */
  readonly #deleting = new Set<Set<string>>();

  /** `dropped` is called for runs that are deleted for lack of space, and not for expired ones. */
  constructor(database: Database, dropped: (count: number) => void) {
    this.#database = database;
    this.#dropped = dropped;
  }

  /** Adds a run. A run that timed out and finished later closes twice, and the newer record replaces the older. */
  add({ trace, summary, rows }: RunView, findings: Findings, closedAt: number): void {
    if (this.#database.pendingBytes > MAX_PENDING_BYTES) return this.#dropped(1);
    const listed = { summary, closedAt };
    this.#database.put(KEYS.run + summary.jid, PAST_RUN.encode({ trace, findings, closedAt }));
    this.#database.put(
      KEYS.nodes + summary.jid,
      rows.map(({ node }) => node),
    );
    this.#database.put(listKey(listed), LISTED_RUN.encode(listed));
    for (const jids of this.#deleting) jids.delete(summary.jid);
    if (this.#recent.unshift(listed) > RECENT_RUNS) this.#recent.pop();
    this.version++;
  }

  async run(jid: string): Promise<PastRun | undefined> {
    const stored = await this.#database.get(KEYS.run + jid);
    return stored === undefined ? undefined : PAST_RUN.decode(stored);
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

    const lists = kinds.map((kind) => this.#database.entries(`${KEYS.list}${kind}/`, true));
    const advance = async (index: number): Promise<Listed | undefined> => {
      const next = await lists[index]!.next();
      return next.done ? undefined : LISTED_RUN.decode(next.value[1]);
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
      await this.#erase(await this.#database.keys(`${KEYS.list}${kind}/`, sortable(Math.max(0, before))));
    }
  }

  /** Drops the oldest share of one kind of run, and returns whether there were any. */
  async shed(kind: Kind, share: number): Promise<boolean> {
    const keys = await this.#database.keys(`${KEYS.list}${kind}/`);
    const oldest = keys.slice(0, Math.ceil(keys.length * share));
    const dropped = await this.#erase(oldest);
    if (dropped > 0) this.#dropped(dropped);
    return oldest.length > 0;
  }

  /** Deletes list entries, and their runs unless those closed again later. Returns how many runs it deleted. */
  async #erase(listKeys: string[]): Promise<number> {
    let erased = 0;
    for (let start = 0; start < listKeys.length; start += ERASED_AT_ONCE) {
      const keys = new Set(listKeys.slice(start, start + ERASED_AT_ONCE));
      const jids = new Set([...keys].map(jidOf));
      this.#deleting.add(jids);
      try {
        const current = new Set<string>();
        for (const key of keys) if (await this.#isCurrent(key)) current.add(jidOf(key));
        const runs = [...jids].filter((jid) => current.has(jid));
        await this.#database.erase([...keys, ...runs.flatMap((jid) => [KEYS.run + jid, KEYS.nodes + jid])]);
        erased += runs.length;
      } finally {
        this.#deleting.delete(jids);
      }
      this.#recent = this.#recent.filter((listed) => !keys.has(listKey(listed)));
      this.version++;
    }
    return erased;
  }

  /** Whether the run's record is the one that this list entry was written with. A damaged record counts as that. */
  async #isCurrent(key: string): Promise<boolean> {
    try {
      const run = await this.run(jidOf(key));
      return !run || sortable(run.closedAt) === key.split('/')[2];
    } catch (error) {
      if (isDamaged(error)) return true;
      throw error;
    }
  }
}
