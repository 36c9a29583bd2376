/** The cells that several tables have. */
import { css } from '@emotion/css';
import { dateTimeFormat } from '@grafana/data';
import { useTheme2 } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';
import { formatSeconds, roughly } from '../../../exporter/src/contract/wording/durations.ts';
import { flatValue } from '../../../exporter/src/contract/questions/fields.ts';
import { definitionOf, type Question } from '../../../exporter/src/contract/questions/table.ts';
import { countText } from '../../../exporter/src/contract/wording/findings.ts';
import { labelOf } from '../../shared/labels.ts';
import { statusTextColor } from '../../progress/components/look.ts';
import { StatusIcon } from '../../progress/components/StatusIcon.tsx';
import { useClock } from '../../progress/hooks/use-clock.ts';
import { timeInZone, useDashboard } from '../../progress/hooks/use-dashboard.ts';
import type { RowOf, Status } from '../../../exporter/src/contract/types.ts';
import { currentAddress } from '../hooks/use-address.ts';
import { type NamedState, scopeIn, stateHref, windowIn } from '../model/detail-links.ts';
import { type AddressParameters, nodeHref, runHref, withParameters } from '../model/routes.ts';
import { Brief } from './Brief.tsx';
import type { ListColumn } from './Table.tsx';

type OnNode = Pick<RowOf<'drift'>, 'node' | 'run' | 'user'> & { state?: string | null };

const withIcon = css({ display: 'inline-flex', alignItems: 'center', gap: 6, verticalAlign: 'top' });

/** A word in a status's colour, after its shape. */
export function StatusText({ status, children }: { status: Status; children: ReactNode }): ReactElement {
  return (
    <span className={withIcon} style={{ color: statusTextColor(useTheme2(), status) }}>
      <StatusIcon status={status} decorative />
      {children}
    </span>
  );
}

/** A time, with how long ago that was below it. */
export function When({ time }: { time: number }): ReactElement {
  const { timeZone } = useDashboard();
  const age = useClock() - time;
  return (
    <>
      <time title={dateTimeFormat(time, { timeZone, format: 'YYYY-MM-DD HH:mm:ss Z' })}>
        {timeInZone(time, timeZone)}
      </time>
      <small>{age < 60_000 ? 'just now' : `${roughly(age).replace(/ \d+s$/, '')} ago`}</small>
    </>
  );
}

/** The column of one of a question's fields, drawn as its kind asks. */
export function fieldColumn<Q extends Question>(
  question: Q,
  field: keyof RowOf<Q> & string,
  title = labelOf(field),
): ListColumn<RowOf<Q>> {
  const kind = definitionOf(question).fields[field]!;
  const isNumber = kind === 'seconds' || kind === 'count';
  const cell = (row: RowOf<Q>): ReactNode => {
    const value = flatValue(kind, row[field]) as string | number | boolean | null;
    if (value === null) return isNumber ? 'unknown' : null;
    if (typeof value !== 'number') return String(value);
    if (kind === 'time') return <When time={value} />;
    return kind === 'seconds' ? formatSeconds(value) : countText(value);
  };
  return { title, cell, type: isNumber ? 'number' : undefined };
}

/** What tells one state from another. */
export const stateKey = (row: NamedState): string => JSON.stringify([row.sls, row.state, row.function, row.name]);

/** A change with no state is a plain job's, and any other such row is of a call that did not compile. */
const withoutState = (fun: string | null): string =>
  /(?:^|,)(?:\w*pkg|pip|chocolatey)\./.test(fun ?? '') ? 'Job' : 'Does not compile';

/** A state's ID, over its SLS, function and name. It links to the state's page, with the present filters and `scope`. */
export const stateColumn = (scope?: AddressParameters): ListColumn<NamedState> => ({
  title: 'State',
  type: 'text',
  card: 'heading',
  cell: ({ sls, state, function: fun, name }) =>
    state === null ? (
      withoutState(fun)
    ) : (
      <a href={stateHref({ sls, state, function: fun, name }, { ...scopeIn(currentAddress().search), ...scope })}>
        {state}
      </a>
    ),
  below: ({ sls, state, function: fun, name }) => (
    <Brief text={[sls, fun, name !== state && name].filter(Boolean).join(' · ')} />
  ),
});

/** Whether rows need their master's name to be told apart. */
export const hasMasters = (rows: { master: string }[]): boolean =>
  rows.some(({ master }) => master !== rows[0]!.master);

/** A link to a node, which keeps the page's time range. */
export const nodeLink = (node: string): ReactElement => (
  <a href={withParameters(nodeHref(node), windowIn(currentAddress().search))}>{node}</a>
);

/** A link to the row's node. */
export const nodeColumn = (rows: { master: string }[]): ListColumn<{ node: string; master: string }> => ({
  title: 'Node',
  type: 'name',
  cell: ({ node }) => nodeLink(node),
  below: ({ master }) => hasMasters(rows) && `on ${master}`,
});

/** The address of a row's run, with its node open at its state. */
export const resultHref = ({ run, node, state }: Pick<OnNode, 'run' | 'node' | 'state'>): string =>
  runHref(run, { node, level: 'low', state });

/** A link to that. */
export const runColumn = (title: string): ListColumn<OnNode> => ({
  title,
  cell: (row) => <a href={resultHref(row)}>{row.run}</a>,
  below: (row) => row.user && `by ${row.user}`,
});
