import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2, useTheme2 } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import { roughly } from '../../../exporter/src/contract/wording/durations.ts';
import * as words from '../../../exporter/src/contract/wording/outcomes.ts';
import { locationOf } from '../../../exporter/src/contract/wording/findings.ts';
import type { OutcomeKind } from '../../../exporter/src/contract/types.ts';
import { useClock } from '../hooks/use-clock.ts';
import { KIND_LOOKS } from '../model/outcomes.ts';
import type { ShownRun } from '../model/progress.ts';
import { flexWrap, statusTextColor, textButton } from './look.ts';
import { NodeLinks } from './NodeLinks.tsx';
import { Some } from './Some.tsx';

const FIRST_STEPS = 3;
/** With only these, the counts above the nodes say it all. */
const ROUTINE: OutcomeKind[] = ['done', 'skipped'];

function Stalled({ since }: { since: number }): ReactElement {
  return <>{words.stalledText(roughly(useClock() - since))}</>;
}

/** The answer, first: where a run that did not simply succeed left its nodes, and which steps never ran. */
export function OutcomeSummary({ run }: { run: ShownRun }): ReactElement | null {
  const theme = useTheme2();
  const style = useStyles2(getStyle);
  // A run that is known only from its nodes has no findings.
  const outcome = run.findings?.outcome ?? { nodes: [], neverRan: [] };
  const { nodes, neverRan } = outcome;
  const isStalled = words.isStalled(run);
  const isRoutine = neverRan.length === 0 && nodes.every(({ kind }) => ROUTINE.includes(kind));
  // While a run goes on, these lines would move the nodes up and down at each update.
  if (run.status === 'running' ? !isStalled : isRoutine) return null;
  const stopped = words.stoppedText(outcome);
  const warning = { color: theme.colors.warning.text };
  return (
    <ul aria-label="Outcome" className={style}>
      {isStalled && (
        <li>
          <strong style={warning}>Stalled</strong> <Stalled since={run.stalledSince} />
        </li>
      )}
      {nodes.map((each) => {
        const look = KIND_LOOKS[each.kind];
        const lines = words.outcomeLines(each, false);
        return (
          <li key={each.kind}>
            <strong style={look === 'skip' ? undefined : { color: statusTextColor(theme, look) }}>
              {words.outcomeHeading(each.kind, run)}
            </strong>{' '}
            <Some items={lines} first={FIRST_STEPS} separator="; ">
              {({ before, after, ...list }) => (
                <>
                  {before}
                  <NodeLinks {...list} master={run.master} />
                  {after}
                </>
              )}
            </Some>
          </li>
        );
      })}
      {neverRan.length > 0 && (
        <li>
          <strong>Never ran</strong>{' '}
          <Some items={neverRan} first={FIRST_STEPS} separator="; ">
            {locationOf}
          </Some>
        </li>
      )}
      {stopped && (
        <li>
          <strong style={warning}>Stopped early</strong> {stopped}
        </li>
      )}
    </ul>
  );
}

const getStyle = (theme: GrafanaTheme2) =>
  css(flexWrap(theme.spacing(0.25, 3)), {
    listStyle: 'none',
    color: theme.colors.text.secondary,
    overflowWrap: 'anywhere',
    strong: { marginRight: 2, color: theme.colors.text.primary },
    button: textButton(theme),
  });
