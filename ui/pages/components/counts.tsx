/** Cells that stand for many nodes or runs. */
import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { ClipboardButton, useStyles2 } from '@grafana/ui';
import React, { Fragment, useState, type ReactElement } from 'react';
import type { RunSummary, Status } from '../../../exporter/src/contract/types.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import { outcomeCountsText, shownCounts } from '../../../exporter/src/contract/wording/outcomes.ts';
import { countsText, STATUSES } from '../../../exporter/src/contract/wording/runs.ts';
import { flexRow, flexWrap, SCROLLS, textButton } from '../../progress/components/look.ts';
import { StatusIcon } from '../../progress/components/StatusIcon.tsx';
import { KIND_LOOKS, kindLabel } from '../../progress/model/outcomes.ts';
import { STATUS_LABELS } from '../../shared/statuses.ts';
import { nodeHref } from '../model/routes.ts';

const FIRST_NAMES = 8;
/** More links than this would be slow to draw. Copying gives them all. */
const MOST_NAMES = 1000;

const row = css(flexWrap('0 10px'), { '> span': flexRow(4), '&:has(> :nth-child(3))': { minWidth: 170 } });

/** Several outcomes share an icon, so all but the plain ones have their words. */
const Counts = ({ title, counts }: { title: string; counts: [Status, number, string][] }): ReactElement => (
  <span className={row} title={title}>
    {counts.length === 0 && 'none'}
    {counts.map(([status, count, label]) => (
      <span key={label}>
        <StatusIcon status={status} size={14} decorative={label !== STATUS_LABELS[status]} />
        {countText(count)}
        {label !== STATUS_LABELS[status] && ` ${label.toLowerCase()}`}
      </span>
    ))}
  </span>
);

/** The counts of the run's page. */
export const RunNodeCounts = ({ run }: { run: RunSummary }): ReactElement => (
  <Counts
    title={outcomeCountsText(run, run)}
    counts={shownCounts(run).map(([kind, count]) => [KIND_LOOKS[kind], count, kindLabel(kind)])}
  />
);

export const StatusCounts = ({ counts }: { counts: Partial<Record<Status, number>> }): ReactElement => (
  <Counts
    title={countsText(counts)}
    counts={STATUSES.filter((each) => counts[each]).map((each) => [each, counts[each]!, STATUS_LABELS[each]])}
  />
);

/** Copies names in the form that `salt -L` takes. */
export const CopyNames = ({ names }: { names: string[] }): ReactElement => (
  <ClipboardButton size="sm" variant="secondary" fill="text" icon="copy" getText={() => names.join(',')}>
    Copy {countText(names.length)} for salt -L
  </ClipboardButton>
);

/** Links to the first few nodes, and a way to the others. If `names` is not all `count` of them, `allHref` is that way. */
export function NodeNames({
  names,
  count,
  allHref,
}: {
  names: string[];
  count: number;
  allHref?: string;
}): ReactElement {
  const style = useStyles2(getStyle);
  const [isOpen, setOpen] = useState(false);
  const shown = names.slice(0, isOpen ? MOST_NAMES : FIRST_NAMES);
  const more = `and ${countText(count - shown.length)} more`;
  return (
    <div className={style}>
      {shown.map((name) => (
        <Fragment key={name}>
          <a href={nodeHref(name)}>{name}</a>{' '}
        </Fragment>
      ))}
      {names.length < count && <a href={allHref}>{more}</a>}
      {names.length === count && count > FIRST_NAMES && (
        <>
          {isOpen && count > shown.length && <span>{more}</span>}
          <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? 'Show fewer' : more}
          </button>
        </>
      )}
    </div>
  );
}

const getStyle = (theme: GrafanaTheme2) =>
  css(flexWrap(theme.spacing(0, 1.5)), SCROLLS, {
    maxHeight: 240,
    '> *': { minHeight: 24 },
    button: textButton(theme),
  });
