import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import type { Answers, RunSummary } from '../../../exporter/src/contract/types.ts';
import { metadataTexts } from '../../../exporter/src/contract/wording/runs.ts';
import { runTitle } from '../../shared/run-text.ts';
import { useAnswer } from '../hooks/use-answer.ts';
import { timeInZone, useDashboard } from '../hooks/use-dashboard.ts';
import { Differences } from './Differences.tsx';
import { Elapsed } from './Elapsed.tsx';
import { RunButton } from './RunButton.tsx';
import { COLUMN, focusRing, SCROLLS, textButton } from './look.ts';
import { CenteredMessage, RequestFailed } from './Notices.tsx';
import { Some } from './Some.tsx';

const MAX_ROWS = 1000;
const FIRST_NODES = 10;

function NotCompared({ where, nodes }: { where: string; nodes: string[] }): ReactElement | null {
  if (nodes.length === 0) return null;
  return (
    <p>
      Only in {where}, and not compared:{' '}
      <Some items={nodes} first={FIRST_NODES}>
        {(node) => node}
      </Some>
    </p>
  );
}

function Answer({ run }: { run: RunSummary }): ReactElement {
  const { timeZone } = useDashboard();
  const search = new URLSearchParams({ a: 'last-success', b: run.jid, limit: String(MAX_ROWS) });
  const { body, problem, retry } = useAnswer<Answers['compare']>(`compare?${search.toString()}`, 'differences', 0);
  if (problem?.code === 'no_earlier_success') {
    return (
      <CenteredMessage icon="info-circle" title="No earlier good run">
        The exporter has no earlier run of {runTitle(run)} that succeeded, was not a dry run, and shared a node with
        this one.
      </CenteredMessage>
    );
  }
  if (problem) return <RequestFailed title="The runs could not be compared" of={problem} retry={retry} />;
  if (!body) return <CenteredMessage title="Comparing" />;
  const { a, b, differences, onlyInA, onlyInB, note, next } = body;
  const otherMetadata = metadataTexts(a).filter((pair) => !metadataTexts(b).includes(pair));
  return (
    <>
      <p role="status">
        Compared with <RunButton jid={a.jid}>the run of {timeInZone(a.startTime, timeZone)}</RunButton>
        {a.user && ` by ${a.user}`}
        {otherMetadata.length > 0 && ` (${otherMetadata.join(', ')})`}, which succeeded in <Elapsed of={a} />.
      </p>
      {note && <p>{note}</p>}
      <NotCompared where="this run" nodes={onlyInB} />
      <NotCompared where="the good run" nodes={onlyInA} />
      <Differences rows={differences} isCut={next !== null} master={b.master} />
      {next !== null && (
        <p>
          These are the first {MAX_ROWS}. For more: <code>{`saltscope compare ${a.jid} ${b.jid} --limit 10000`}</code>
        </p>
      )}
      {differences.length === 0 && (
        <CenteredMessage icon="check-circle" title="No differences">
          No step or state newly failed, was fixed, added or removed, or took twice as long and a second more.
        </CenteredMessage>
      )}
    </>
  );
}

/** How a finished run differs from the last good one, which the exporter chooses. It fills the rest of a flex column. */
export function Comparison({ run }: { run: RunSummary }): ReactElement {
  const style = useStyles2(getStyle);
  // A late return changes the answer, and the counts with it.
  const key = JSON.stringify(run.nodeCounts);
  return (
    <section aria-label="Comparison with the last good run" tabIndex={0} data-main className={style}>
      <Answer key={key} run={run} />
    </section>
  );
}

const getStyle = (theme: GrafanaTheme2) =>
  css(COLUMN, SCROLLS, {
    flex: 1,
    gap: theme.spacing(0.5),
    minHeight: 0,
    paddingTop: theme.spacing(1),
    borderTop: `1px solid ${theme.colors.border.weak}`,
    overflowWrap: 'anywhere',
    '&:focus': { outline: 'none', boxShadow: 'none' },
    '&:focus-visible': focusRing(theme),
    '> p': { margin: 0, color: theme.colors.text.secondary, button: textButton(theme), code: { whiteSpace: 'normal' } },
  });
