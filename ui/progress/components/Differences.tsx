import { css } from '@emotion/css';
import type { GrafanaTheme2, IconName } from '@grafana/data';
import { Icon, useStyles2, useTheme2 } from '@grafana/ui';
import React, { Fragment, type ReactElement } from 'react';
import { groupBy } from '../../../exporter/src/contract/lists.ts';
import { formatSeconds } from '../../../exporter/src/contract/wording/durations.ts';
import { locationOf } from '../../../exporter/src/contract/wording/findings.ts';
import type { RowOf, Status } from '../../../exporter/src/contract/types.ts';
import { faint, flexRow, statusTextColor, textButton } from './look.ts';
import { NodeLinks } from './NodeLinks.tsx';

type Row = RowOf<'compare'>;

const LOOKS: Record<Row['difference'], { title: string; icon: IconName; color: Status }> = {
  newly_failing: { title: 'Newly failing', icon: 'times-circle', color: 'failure' },
  fixed: { title: 'Fixed', icon: 'check-circle', color: 'success' },
  slower: { title: 'Slower', icon: 'clock-nine', color: 'incomplete' },
  added: { title: 'Added', icon: 'plus-circle', color: 'skip' },
  removed: { title: 'Removed', icon: 'minus-circle', color: 'skip' },
};

const timeText = ({ secondsA, secondsB }: Row): string =>
  [secondsA, secondsB].flatMap((seconds) => (seconds === null ? [] : formatSeconds(seconds))).join(' → ');

interface Props {
  /** In the API's order, which is by kind. */
  rows: Row[];
  /** More rows follow, so the last kind may have more. */
  isCut: boolean;
  master: string;
}

function Difference({ row, master }: { row: Row; master: string }): ReactElement {
  const { state, step, within, nodes, reason } = row;
  const about = [
    row.function,
    state !== null && row.name !== state && row.name,
    state !== null && row.sls,
    state === null
      ? within.length > 0 && `in ${within.join(' › ')}`
      : step !== null && `in ${locationOf({ within, step })}`,
  ];
  return (
    <li>
      <div>
        <strong>{state ?? step ?? row.name}</strong> <small>{about.filter(Boolean).join(' · ')}</small>
      </div>
      <div data-nodes>
        <NodeLinks nodes={nodes} count={nodes.length} master={master} />
      </div>
      <small data-time>{timeText(row)}</small>
      {reason && <p>{row.difference === 'fixed' ? `Was: ${reason}` : reason}</p>}
    </li>
  );
}

/** The steps and states that differ between two runs, with a heading for each kind of difference. */
export function Differences({ rows, isCut, master }: Props): ReactElement[] {
  const theme = useTheme2();
  const styles = useStyles2(getStyles);
  const byKind = groupBy(rows, (row) => row.difference);
  return Array.from(byKind, ([kind, ofKind]) => {
    const { title, icon, color } = LOOKS[kind];
    return (
      <Fragment key={kind}>
        <h4 className={styles.heading} style={{ color: statusTextColor(theme, color) }}>
          <Icon name={icon} /> {title} ({ofKind.length}
          {isCut && kind === rows.at(-1)!.difference && ' or more'})
        </h4>
        <ul aria-label={title} className={styles.list}>
          {ofKind.map((row, index) => (
            <Difference key={index} row={row} master={master} />
          ))}
        </ul>
      </Fragment>
    );
  });
}

const getStyles = (theme: GrafanaTheme2) => ({
  heading: css(flexRow(theme.spacing(1)), {
    ...theme.typography.body,
    margin: theme.spacing(1, 0, 0),
    fontWeight: theme.typography.fontWeightMedium,
  }),
  list: css({
    listStyle: 'none',
    li: {
      display: 'flex',
      flexWrap: 'wrap',
      alignItems: 'baseline',
      columnGap: theme.spacing(2),
      padding: theme.spacing(0.5, 0.5, 0.5, 3),
      borderTop: `1px solid ${theme.colors.border.weak}`,
    },
    'li > :first-of-type:is(div)': { flex: '3 1 340px' },
    '[data-nodes]': { flex: '1 1 120px', color: theme.colors.text.secondary },
    '[data-time]': { width: 116, textAlign: 'right', fontVariantNumeric: 'tabular-nums' },
    strong: { marginRight: 4, fontWeight: theme.typography.fontWeightMedium },
    'small, p': faint(theme),
    p: { width: '100%', margin: 0, whiteSpace: 'pre-wrap' },
    button: textButton(theme),
  }),
});
