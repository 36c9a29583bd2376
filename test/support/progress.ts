import { readFileSync } from 'node:fs';
import { LiveRuns, type RunView, viewOf } from '../../exporter/src/progress/live-runs.ts';
import { isRun } from '../../exporter/src/trees/tree.ts';
import { type BusEvent, decodeBus } from '../lab/bus.ts';
import { fixture } from './cli.ts';
import { Player } from './player.ts';

type Input = string | BusEvent[];

/** The events of a recording. A name without a folder is one of the incidents. */
export const recording = (name: string): BusEvent[] =>
  decodeBus(readFileSync(fixture(`recordings/${name.includes('/') ? name : `incidents/${name}`}.bus`)));

const eventsOf = (input: Input): BusEvent[] => (typeof input === 'string' ? recording(input) : input);

/** Events with a text replaced wherever it occurs, for the same run with another name, node or jid. */
export const rewritten = (input: Input, ...pairs: [RegExp, string][]): BusEvent[] =>
  JSON.parse(pairs.reduce((text, [from, to]) => text.replace(from, to), JSON.stringify(eventsOf(input))));

/** A player that has learnt from these runs, whenever they were recorded. */
export function playerAfter(...earlier: Input[]): Player {
  const player = new Player({ graceMillis: 30_000, sendEarly: false });
  for (const input of earlier) {
    for (const trace of new Player().play(eventsOf(input)).waitOut().closed) player.pipeline.baselines.learn(trace);
  }
  return player;
}

/** The views of the runs in the last input, with the others as its history. */
export function finishedRuns(...inputs: Input[]): RunView[] {
  const player = playerAfter(...inputs.slice(0, -1));
  const { closed } = player.play(eventsOf(inputs.at(-1)!)).waitOut();
  return closed.filter(({ tree }) => isRun(tree)).map((trace) => viewOf(trace));
}

/** The view of the last run. */
export const finishedRun = (...inputs: Input[]): RunView => finishedRuns(...inputs).at(-1)!;

/** The open runs as they are now. */
export const openRuns = (player: Player): readonly RunView[] =>
  new LiveRuns(player.tracker, player.pipeline.baselines, () => player.now).open();

/** What is shown of the last input's run after each of its events. */
export function liveViews(...inputs: Input[]): (RunView & { now: number })[] {
  const player = playerAfter(...inputs.slice(0, -1));
  return eventsOf(inputs.at(-1)!).flatMap((event) =>
    openRuns(player.play([event])).map((view) => ({ ...view, now: player.now })),
  );
}

const FLAGS = ['notReached', 'stoppedEarly', 'late', 'rolledBack', 'dry', 'expected'] as const;

/** Each node's row as one line, such as "skip at deploy: notReached". */
export const lines = ({ rows }: Pick<RunView, 'rows'>): Record<string, string> =>
  Object.fromEntries(
    rows.map((row) => {
      const flags = FLAGS.filter((flag) => row[flag]).join(', ');
      return [row.node, `${row.status} at ${row.step}${flags && `: ${flags}`}`];
    }),
  );
