import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Icon, useStyles2 } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';
import { faint, flexRow, flexWrap, link } from '../../progress/components/look.ts';
import { NARROW } from './look.ts';

/** A column of a table. */
export interface ListColumn<Row> {
  title: string;
  /** Explains the title. */
  hint?: string;
  cell: (row: Row) => ReactNode;
  /** Goes under the cell in small print, unless it is empty. */
  below?: (row: Row) => ReactNode;
  /** `text` takes the spare width and a line of a card, and `wide` takes half. `name` wraps when it must. The others never wrap. */
  type?: 'text' | 'wide' | 'name' | 'number';
  /** Where it goes in the card that a row becomes on a narrow screen. By default it follows, with its title. */
  card?: 'heading' | 'corner' | 'line' | 'hidden';
  /** The address that sorts by it, largest first. */
  sort?: { href: string; isActive: boolean };
}

interface Props<Row> {
  label: string;
  columns: ListColumn<Row>[];
  rows: Row[];
  rowKey: (row: Row) => string;
}

const smallPrint = (text: ReactNode): ReactNode => text && <small>{text}</small>;

function Head<Row>({ title, hint, type, sort }: ListColumn<Row>): ReactElement {
  return (
    <th scope="col" title={hint} data-type={type} aria-sort={sort?.isActive ? 'descending' : undefined}>
      {sort ? (
        <a href={sort.href}>
          {sort.isActive && <Icon name="arrow-down" size="sm" />}
          {title}
        </a>
      ) : (
        title
      )}
    </th>
  );
}

/** One page of rows. Grafana's own tables sort and page in the browser, and do not fit a phone. */
export function Table<Row>({ label, columns, rows, rowKey }: Props<Row>): ReactElement {
  const style = useStyles2(getStyle);
  return (
    <table aria-label={label} className={style}>
      <thead>
        <tr>
          {columns.map((column) => (
            <Head key={column.title} {...column} />
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={rowKey(row)}>
            {columns.map(({ title, type, card = 'fact', cell, below }) => (
              <td key={title} data-type={type} data-card={card} data-title={title}>
                {cell(row)}
                {smallPrint(below?.(row))}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function getStyle(theme: GrafanaTheme2): string {
  const line = `1px solid ${theme.colors.border.weak}`;
  return css({
    width: '100%',
    borderCollapse: 'separate',
    borderSpacing: 0,
    'time, [data-type=number]': { fontVariantNumeric: 'tabular-nums' },
    'th, td': { padding: theme.spacing(0.75, 1.5), verticalAlign: 'top', whiteSpace: 'nowrap' },
    th: {
      ...faint(theme),
      fontWeight: theme.typography.fontWeightRegular,
      position: 'sticky',
      top: 0,
      paddingBlock: theme.spacing(1),
      background: 'var(--surface)',
      borderBottom: line,
      '&[aria-sort]': { color: theme.colors.text.maxContrast },
      a: { ...link(theme), color: 'inherit' },
    },
    'tr + tr > td': { borderTop: line },
    'td a': link(theme),
    // Among other numbers, only its colour would show that it is a link.
    'td[data-type=number] a': { textDecoration: 'underline' },
    small: { ...faint(theme), display: 'block' },
    '[data-type=number]': { textAlign: 'right' },
    'td[data-type=text], td[data-type=wide], td[data-type=name]': { overflowWrap: 'anywhere', whiteSpace: 'normal' },
    'td[data-type=text]': { width: '30%' },
    'td[data-type=wide]': { width: '50%' },
    'td[data-type=name]': { minWidth: 130 },
    [NARROW]: {
      '&, tbody': { display: 'block' },
      thead: { display: 'none' },
      'tbody tr': { ...flexWrap(theme.spacing(0.25, 1.5)), padding: theme.spacing(1, 1.5) },
      'tr + tr': { borderTop: line },
      // Ends the card's first line.
      'tr::after': { content: '""', order: 2, width: '100%' },
      'tr > td[data-card]': { border: 0 },
      'td[data-card]': { order: 3, width: 'auto', minWidth: 0, padding: 0, textAlign: 'left' },
      'td[data-card=heading]': { order: 0, flex: '1 1 55%' },
      'td[data-card=corner]': { order: 1, maxWidth: '40%', textAlign: 'right' },
      'td[data-card=line]': { order: 2, width: '100%' },
      'td[data-card=hidden], td:empty': { display: 'none' },
      'td[data-card=fact]': {
        ...flexRow(theme.spacing(0.5)),
        alignItems: 'baseline',
        fontSize: theme.typography.bodySmall.fontSize,
        '&::before': { ...faint(theme), content: 'attr(data-title)', whiteSpace: 'nowrap' },
        '&:empty, small:not([data-always])': { display: 'none' },
      },
    },
  });
}
