import { useTheme2 } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import type { ProblemAnswer, Suspect } from '../../exporter/src/contract/problems.ts';
import { changeName, standsOut } from '../../exporter/src/contract/wording/problems.ts';
import { statusColor } from '../progress/components/look.ts';
import { TimeChart } from './TimeChart.tsx';

/** What marks a change in the chart and in its list: S1 for the first suspect, and F1 for the first that may be the fix. */
export const suspectMark = (list: 'suspects' | 'fixedBy', index: number): string =>
  `${list === 'suspects' ? 'S' : 'F'}${index + 1}`;

/** How many nodes had a problem over time, with the changes that stand out. An open problem goes on until `now`. */
export function SpreadChart({ problem, now }: { problem: ProblemAnswer; now: number }): ReactElement {
  const { spread, since, lastSeen, resolvedAt } = problem;
  const marks = (['suspects', 'fixedBy'] as const).flatMap((list) =>
    problem[list].flatMap((change: Suspect, index) =>
      standsOut(change) ? { time: change.time, text: suspectMark(list, index), title: changeName(change) } : [],
    ),
  );
  const first = Math.min(spread[0]?.time ?? since, ...marks.map(({ time }) => time));
  const last = Math.max(resolvedAt ?? now, lastSeen, spread.at(-1)?.time ?? 0);
  const margin = Math.max(1000, (last - first) / 20);
  const range = { from: first - margin, to: resolvedAt === null ? last : last + margin };
  const points = [{ time: range.from, nodes: 0 }, ...spread, { time: range.to, nodes: spread.at(-1)?.nodes ?? 0 }];
  const color = statusColor(useTheme2(), 'failure');
  return (
    <TimeChart
      label="Nodes with this problem over time"
      times={points.map(({ time }) => time)}
      series={[{ label: 'Nodes with this problem', shape: 'steps', color, values: points.map(({ nodes }) => nodes) }]}
      range={range}
      marks={marks}
    />
  );
}
