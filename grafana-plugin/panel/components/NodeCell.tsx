import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import React, { memo, type ReactElement } from 'react';
import type { Status } from '../../shared/api.ts';
import { STATUS_LABELS, STATUSES } from '../../shared/statuses.ts';
import { ELLIPSIS, GLYPHS, statusColor } from './look.ts';

interface Props {
  id: string | undefined;
  index: number;
  node: string;
  status: Status;
  named: boolean;
  selected: boolean;
}

/** One node in the grid. Its props are all plain values, so that of thousands only the changed ones render again. */
export const NodeCell = memo(function NodeCell({ id, index, node, status, named, selected }: Props): ReactElement {
  return (
    <div
      id={id}
      role="gridcell"
      aria-label={`${node}: ${STATUS_LABELS[status]}`}
      aria-selected={selected}
      data-index={index}
      data-node={node}
      data-status={status}
      data-cursor={id && true}
    >
      {named && node}
    </div>
  );
});

/** The style of a line of cells, whose size is in `--cell-width` and `--cell-height`. */
export function cellLineStyle(theme: GrafanaTheme2, named: boolean): string {
  const looks = STATUSES.map((status) => {
    const hollow = status === 'waiting' || status === 'skip';
    const color = hollow ? theme.colors.text.secondary : '#fff';
    const stroke = `fill="none" stroke="${color}" stroke-width="1.6" stroke-linecap="round" stroke-linejoin="round"`;
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="${GLYPHS[status]}" ${stroke}/></svg>`;
    const look = {
      color,
      backgroundColor: hollow ? theme.colors.border.weak : statusColor(theme, status),
      backgroundImage: `url("data:image/svg+xml,${encodeURIComponent(svg)}")`,
    };
    return [`> [data-status=${status}]`, look];
  });
  return css(Object.fromEntries(looks) as Record<string, Record<string, string>>, {
    '> div': {
      ...ELLIPSIS,
      float: 'left',
      width: 'calc(var(--cell-width) - 2px)',
      height: 'calc(var(--cell-height) - 2px)',
      margin: 1,
      padding: named ? '0 6px 0 28px' : 0,
      borderRadius: 2,
      backgroundRepeat: 'no-repeat',
      backgroundPosition: named ? '6px center' : 'center',
      backgroundSize: named ? 18 : 16,
      fontSize: theme.typography.bodySmall.fontSize,
      fontWeight: theme.typography.fontWeightMedium,
      lineHeight: 'calc(var(--cell-height) - 2px)',
      cursor: 'pointer',
    },
    '> :hover, > [aria-selected=true]': { outline: `2px solid ${theme.colors.text.maxContrast}`, outlineOffset: -1 },
  });
}
