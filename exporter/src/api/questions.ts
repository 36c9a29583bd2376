/** Answers the questions, for the routes and for the commands when they read a saved run. */
import { noted } from '../contract/codes.ts';
import { soleName } from '../contract/matching.ts';
import { QueryError } from '../contract/queries.ts';
import { NotFound } from './errors.ts';
import { filterOf } from './filters.ts';
import { askFleet } from './fleet.ts';
import type { FoundRun } from './found-run.ts';
import { askJobs } from './jobs.ts';
import type { ValidFilters } from '../contract/questions/parameters.ts';
import type { RunFinder } from './run-finder.ts';
import { LAST, LAST_SUCCESS } from './run-ids.ts';
import type { AnswerSources } from './sources.ts';
import { askSummary } from './summary.ts';
import { unknownNames } from './unknown-names.ts';
import { type Answers, definitionOf, type Question, rowsOf, type ValidQuery } from '../contract/questions/table.ts';
import type { Note } from '../contract/types.ts';

/** Among these, dry runs and runs that only nest the orchestration are passed over. */
const RUNS_SEARCHED_FOR_SUCCESS = 200;
const NOT_LISTS_OF_HISTORY: readonly Question[] = ['fleet', 'summary'];

/** Puts the jid of the top-level run in place of each id in the filter `run`. An unknown id stays, and matches nothing. */
async function withRunJids<Query extends object>(finder: RunFinder, query: Query): Promise<Query> {
  const { run: ids, node, orchestration, user, master, metadata, saltenv, from, to } = query as ValidFilters;
  if (!ids?.length) return query;
  const last = filterOf({ node, orchestration, user, master, metadata, saltenv, from, to });
  const run = new Set<string>();
  for (const id of ids) run.add((await (id === LAST ? finder.last(last) : finder.run(id)))?.summary.jid ?? id);
  return { ...query, run: [...run] };
}

/** The run with this id. `filters` choose among the runs if the id is `last`. Throws `NotFound`. */
export async function findRun(finder: RunFinder, id: string, filters: ValidFilters = {}): Promise<FoundRun> {
  const found = await (id === LAST ? finder.last(filterOf(await withRunJids(finder, filters))) : finder.run(id));
  if (found) return found;
  if (id === LAST) throw new NotFound('no run matches');
  throw new NotFound(
    `there is no run ${JSON.stringify(id)}: it was not seen, or is no longer kept. Use a jid, a trace id or "${LAST}"`,
  );
}

/** The last real run before this one that had its name, succeeded, and was for the same node or shares one. */
async function lastSuccessBefore(finder: RunFinder, later: FoundRun): Promise<string> {
  const run = later.summary;
  const { name, master, kind, startTime } = run;
  const node = run.node === null ? (await later.rows()).map((row) => row.node) : [run.node];
  const filter = filterOf({
    orchestration: [name],
    master: [master],
    kind: [kind],
    node,
    result: ['success'],
    to: startTime,
  });
  const { runs } = await finder.runs(filter, { limit: RUNS_SEARCHED_FOR_SUCCESS });
  const found = runs.find(
    (each) =>
      each.jid !== run.jid && each.name === name && each.node === run.node && each.status === 'success' && !each.dry,
  );
  if (!found)
    throw new QueryError(
      'no_earlier_success',
      `no successful run of ${JSON.stringify(name)} from before ${run.jid} is kept`,
    );
  return found.jid;
}

async function runs({ runFinder }: AnswerSources, query: ValidQuery<'runs'>): Promise<Answers['runs']> {
  const { limit, cursor, fold, ...filters } = query;
  const page = await runFinder.runs(filterOf(filters), { limit, cursor }, fold !== undefined);
  const keptSince = await runFinder.keptSince();
  const isPast = keptSince !== null && (filters.from ?? filters.to ?? Infinity) < keptSince;
  if (!isPast) return { ...page, keptSince, ...noted() };
  const text = `The window reaches past what is kept: the oldest run began at ${new Date(keptSince).toISOString()}.`;
  return { ...page, keptSince, ...noted({ code: 'before_history', text }) };
}

async function compare(
  { runFinder, history }: AnswerSources,
  query: ValidQuery<'compare'>,
): Promise<Answers['compare']> {
  const { a: idA, b: idB, from, to, orchestration, user, master, metadata, run, saltenv, ...rest } = query;
  const choice = { from, to, orchestration, user, master, metadata, run, saltenv };
  const [unused] = Object.entries(choice).find(([, value]) => [value ?? []].flat().length > 0) ?? [];
  if (unused !== undefined && idA !== LAST && idB !== LAST) {
    throw new QueryError('invalid', `"${unused}" chooses the run that "${LAST}" means, and both runs have an id`);
  }
  const filters = { ...choice, node: rest.node };
  const b = await findRun(runFinder, idB, filters);
  const a = await findRun(runFinder, idA === LAST_SUCCESS ? await lastSuccessBefore(runFinder, b) : idA, filters);
  const answer = await history.compare(a.compared, b.compared, rest);
  if (!answer) throw new NotFound(`run ${a.summary.jid} or ${b.summary.jid} is no longer kept`);
  return { a: a.summary, b: b.summary, ...answer };
}

/** What a question's answer may lack. Finished runs are listed as soon as they close, so no backlog holds them up. */
export function gapsOf({ history }: AnswerSources, question: Question, query: { from?: number; to?: number }): Note[] {
  // The window of a comparison only chooses its runs.
  const window = definitionOf(question).asOf || question === 'compare' ? {} : query;
  return [...(question === 'runs' ? [] : history.backlog), ...history.gaps.within(window)];
}

/** The gaps that history has in the time of a run, if any. */
export function gapsInRun({ history }: AnswerSources, { summary }: FoundRun): { notes?: Note[] } {
  const notes = history.gaps.within({ from: summary.startTime, to: summary.endTime ?? undefined });
  return notes.length > 0 ? { notes } : {};
}

const ANSWERS: { [Q in Question]: (sources: AnswerSources, query: ValidQuery<Q>) => Promise<Answers[Q]> } = {
  runs,
  jobs: askJobs,
  problems: ({ history, now }, query) => history.problems({ ...query, effort: now ? 'quick' : 'whole' }),
  changes: ({ history }, query) => history.changes(query),
  fleet: askFleet,
  packages: ({ history, fleet }, query) => {
    const accepted = soleName(query.package) === undefined ? [] : fleet.rows().filter(({ health }) => health !== null);
    return history.packages({ ...query, fleet: accepted.map(({ node, master }) => [node, master]) });
  },
  drift: ({ history }, query) => history.drift(query),
  states: ({ history }, query) => history.states(query),
  compare,
  summary: askSummary,
};

/** One page of an answer, with the gaps in history that bear on it. Rejects with `NotFound` or `QueryError`. */
export async function answer<Q extends Question>(
  sources: AnswerSources,
  question: Q,
  query: ValidQuery<Q>,
): Promise<Answers[Q]> {
  const before = gapsOf(sources, question, query);
  const found = await ANSWERS[question](sources, await withRunJids(sources.runFinder, query));
  // A gap can open or close while the question is being answered.
  const after = gapsOf(sources, question, query);
  const closed = before.filter(({ code }) => !after.some((each) => each.code === code));
  const isEmpty = !NOT_LISTS_OF_HISTORY.includes(question) && rowsOf(question, found).length === 0;
  const unknown = isEmpty ? await unknownNames(sources, query as ValidFilters) : [];
  return { ...found, ...noted<Note>(...closed, ...after, ...found.notes, ...unknown) };
}
