import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Icon, useStyles2 } from '@grafana/ui';
import React, { type ReactElement, type ReactNode, useState } from 'react';
import { literalGlob } from '../../../exporter/src/contract/matching.ts';
import type { RowOf, Status } from '../../../exporter/src/contract/types.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import { problemName } from '../../../exporter/src/contract/wording/problems.ts';
import { plural } from '../../../exporter/src/contract/wording/runs.ts';
import { faint, flexWrap, link, textButton, WRAPPED } from '../../progress/components/look.ts';
import { StatusIcon } from '../../progress/components/StatusIcon.tsx';
import { timeInZone, useDashboard } from '../../progress/hooks/use-dashboard.ts';
import { STATUS_LABELS } from '../../shared/statuses.ts';
import { timeParameter } from '../model/filters.ts';
import type { NodeEntry } from '../model/node-timeline.ts';
import { listHref, problemHref, runHref } from '../model/routes.ts';
import { changeDetails } from '../../../exporter/src/contract/wording/changes.ts';
import { jobName } from '../model/wording.ts';
import { Brief } from './Brief.tsx';
import { resultHref, stateKey, When } from './cells.tsx';
import { NARROW } from './look.ts';

const FIRST_CHANGES = 8;

function Changes({ changes }: { changes: RowOf<'changes'>[] }): ReactElement {
  const [isOpen, setOpen] = useState(false);
  const hidden = changes.length > FIRST_CHANGES + 1 ? changes.length - FIRST_CHANGES : 0;
  return (
    <ul aria-label="Changes">
      {changes
        .toReversed()
        .slice(0, isOpen ? undefined : changes.length - hidden)
        .map((change) => (
          <li key={change.time + stateKey(change)}>
            <Icon name="pen" size="xs" />
            {change.state !== null && <a href={resultHref(change)}>{change.state}</a>}
            <Brief text={changeDetails(change).join(', ') || 'ran'} />
          </li>
        ))}
      {hidden > 0 && (
        <li>
          <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? 'Show fewer' : `and ${plural(hidden, 'more change')}`}
          </button>
        </li>
      )}
    </ul>
  );
}

interface Shown {
  status: Status;
  title: ReactNode;
  /** Beside the title. */
  facts?: ReactNode;
  reason?: string | null;
}

function shownOf(entry: NodeEntry, node: string, timeZone: string): Shown {
  if (entry.kind === 'changes') {
    const [{ run, result }] = entry.changes;
    return { status: result, title: <a href={runHref(run, { node })}>Changes in {run}</a> };
  }
  if (entry.kind !== 'jobs') {
    const { kind, problem } = entry;
    return {
      status: kind === 'began' ? 'failure' : 'success',
      title: (
        <a href={problemHref(problem.id)}>
          <b>{kind === 'began' ? 'Problem began' : 'Problem ended'}:</b> {problemName(problem)}
        </a>
      ),
      facts: kind === 'began' && problem.nodeCount > 1 && `${plural(problem.nodeCount, 'node')} have had it`,
    };
  }
  const [[job], oldest] = [entry.jobs, entry.jobs.at(-1)!];
  const { nodeStatus: status = job.status, nodeReason: reason, user, origin, dry } = job;
  const all = { node: literalGlob(node), from: timeParameter(oldest.time), to: timeParameter(job.time) };
  const words = [STATUS_LABELS[status], dry && '(dry run)', '·', user ? `by ${user}` : origin];
  return {
    ...{ status, reason, title: <a href={runHref(job.run, { node })}>{jobName(job)}</a> },
    facts: (
      <>
        {words.filter(Boolean).join(' ')}
        {origin === 'orchestration' && ' in an orchestration'}
        {job !== oldest && (
          <>
            {' · '}
            <a href={listHref('jobs', all)}>
              the same {countText(entry.jobs.length)} times since {timeInZone(oldest.time, timeZone)}
            </a>
          </>
        )}
      </>
    ),
  };
}

/** What happened on a node, newest first. */
export function NodeHistory({ node, entries }: { node: string; entries: NodeEntry[] }): ReactElement {
  const { timeZone } = useDashboard();
  return (
    <ol aria-label="Timeline" className={useStyles2(getStyle)}>
      {entries.map((entry) => {
        const { status, title, facts, reason } = shownOf(entry, node, timeZone);
        return (
          <li key={entry.key} data-kind={entry.kind}>
            <div data-part="time">
              <When time={entry.time} />
            </div>
            <div data-part="mark">
              <StatusIcon status={status} decorative />
            </div>
            <div data-part="text">
              <p>
                {title} <small>{facts}</small>
              </p>
              {reason && <Brief text={reason} />}
              {'changes' in entry && entry.changes.length > 0 && <Changes changes={entry.changes} />}
            </div>
          </li>
        );
      })}
    </ol>
  );
}

const getStyle = (theme: GrafanaTheme2) =>
  css({
    margin: 0,
    padding: 0,
    '> li': { display: 'grid', gridTemplateColumns: '130px 40px minmax(0, 1fr)', paddingInline: theme.spacing(1.5) },
    '> [data-kind=began]': {
      background: theme.colors.error.transparent,
      // A link's own colour has too little contrast here.
      a: { color: theme.colors.text.primary, textDecoration: 'underline' },
    },
    '[data-part]': { ...WRAPPED, paddingBlock: theme.spacing(0.75) },
    '[data-part=time]': { textAlign: 'right', small: { display: 'block' } },
    '[data-part=mark]': {
      textAlign: 'center',
      background: `linear-gradient(${theme.colors.border.medium} 0 0) center / 1px 100% no-repeat`,
      svg: { marginTop: 4, verticalAlign: 'top', borderRadius: '50%', background: 'var(--surface)' },
    },
    p: { ...flexWrap(theme.spacing(0, 1.5)), alignItems: 'baseline', margin: 0, lineHeight: '24px', '> *': WRAPPED },
    small: { ...faint(theme), a: { textDecoration: 'underline' } },
    a: link(theme),
    ul: { ...faint(theme), ...flexWrap(theme.spacing(0, 1)), margin: 0, padding: 0, button: textButton(theme) },
    'ul > li': {
      ...{ display: 'flex', alignItems: 'baseline', gap: theme.spacing(0.75), lineHeight: '24px' },
      a: WRAPPED,
      svg: { flex: 'none', alignSelf: 'start', marginTop: 6 },
    },
    [NARROW]: {
      '> li': { gridTemplateColumns: '32px minmax(0, 1fr)', paddingLeft: theme.spacing(0.5) },
      '[data-part=mark]': { gridArea: '1 / 1 / 3' },
      '[data-part=time]': { ...flexWrap(theme.spacing(1)), alignItems: 'baseline', paddingBottom: 0 },
      '[data-part=text]': { paddingTop: 0 },
    },
  });
