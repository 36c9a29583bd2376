import React, { useRef, type ReactElement } from 'react';
import { QUESTIONS } from '../../../exporter/src/contract/questions/table.ts';
import { DAY_MILLIS, parseDuration } from '../../../exporter/src/contract/time-text.ts';
import { ActivityChart } from '../../charts/ActivityChart.tsx';
import { setWindow } from '../hooks/use-address.ts';
import { useList } from '../hooks/use-list.ts';
import { millisOf } from '../model/filters.ts';
import { AnswerSection } from './AnswerBox.tsx';

/** A day has a bar for each hour, a week four for each day, and a month one. */
const MOST_INTERVALS = 36;

/** The chart over the run list. It has the list's filters as far as a summary does, and sets the list's window. */
export function Activity({ filters }: { filters: Record<string, string[]> }): ReactElement | null {
  const { from, to, ...others } = filters;
  const isKnown = (name: string): boolean => name in QUESTIONS.summary.filters;
  const end = to && parseDuration(to[0]!) === undefined ? millisOf(to[0]) : undefined;
  const answer = useList('summary', {
    ...Object.fromEntries(Object.entries(others).filter(([name]) => isKnown(name))),
    from: from ?? (end ? String(Math.max(0, end - DAY_MILLIS)) : to ? undefined : '24h'),
    ...{ to, only: 'intervals', limit: String(MOST_INTERVALS) },
  });
  // The chart stays while the next one loads, so that the page does not jump and the keyboard stays in it.
  const last = useRef(answer.body);
  if (answer.body || answer.problem) last.current = answer.body;
  // The list says what is wrong with the filters.
  if (answer.problem?.code === 'invalid') return null;
  const ignored = Object.keys(others).filter((name) => !isKnown(name));
  const aside = [
    !from && (!to ? 'The last 24 hours' : end && 'The day before'),
    ignored.length > 0 && `Not filtered by ${ignored.join(' or ')}`,
  ];
  return (
    <AnswerSection
      title="Activity"
      aside={aside.filter(Boolean).join('. ')}
      noun="chart"
      answer={{ ...answer, body: last.current }}
      empty="No real run has finished in this time."
    >
      {(summary) =>
        Object.values(summary.totals).some(Boolean) && (
          <div style={{ opacity: answer.body ? 1 : 0.5 }} aria-busy={!answer.body}>
            <ActivityChart summary={summary} onWindow={setWindow} />
          </div>
        )
      }
    </AnswerSection>
  );
}
