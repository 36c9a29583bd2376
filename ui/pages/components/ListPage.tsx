import { css } from '@emotion/css';
import type { GrafanaTheme2, IconName } from '@grafana/data';
import { Button, LinkButton, useStyles2 } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';
import { rowsOf } from '../../../exporter/src/contract/questions/table.ts';
import { plural } from '../../../exporter/src/contract/wording/runs.ts';
import { CenteredMessage } from '../../progress/components/Notices.tsx';
import { faint, flexWrap } from '../../progress/components/look.ts';
import { timeInZone, useDashboard } from '../../progress/hooks/use-dashboard.ts';
import type { Answers, RowOf } from '../../../exporter/src/contract/types.ts';
import { navigate, useAddress } from '../hooks/use-address.ts';
import { type ListName, useList } from '../hooks/use-list.ts';
import { type FilterSet, filtersIn, filtersText, noFilters } from '../model/filters.ts';
import type { AddressParameters } from '../model/routes.ts';
import { AnswerBox } from './AnswerBox.tsx';
import { CsvDownload } from './Download.tsx';
import { FilterBar } from './FilterBar.tsx';
import { AnswerNotes, PageLayout } from './PageLayout.tsx';

interface Props<Name extends ListName> {
  name: Name;
  title: string;
  about: ReactNode;
  filterSet: FilterSet;
  /** Parameters of the question besides its filters. */
  parameters?: AddressParameters;
  /** Goes before the filters. */
  lead?: ReactNode;
  /** Goes between the filters and the rows. */
  above?: ReactNode;
  narrowControls?: ReactNode;
  /** For a list with no rows and no filters. */
  empty: { icon: IconName; title: string; text: ReactNode };
  children: (rows: RowOf<Name>[], body: Answers[Name]) => ReactNode;
}

/** The API's cursors only go forward, so each entry of the browser's history remembers those before it. */
function Pager({ next }: { next: string | null }): ReactElement | null {
  const address = useAddress();
  const cursor = address.search.get('cursor') ?? '';
  const earlier = Array.isArray(history.state) ? (history.state as string[]) : [];
  const go = (to: string | undefined, state: string[]): void => {
    navigate(address.with({ cursor: to }), { state });
    document.querySelector('main')?.focus({ preventScroll: true });
    scrollTo(0, 0);
  };
  if (!cursor && !next) return null;
  return (
    <nav aria-label="Pages of this list">
      <Button variant="secondary" disabled={!cursor} onClick={() => go(earlier.at(-1), earlier.slice(0, -1))}>
        {cursor && earlier.length === 0 ? 'First page' : 'Previous'}
      </Button>
      <Button variant="secondary" disabled={!next} onClick={() => go(next!, [...earlier, cursor])}>
        Next
      </Button>
    </nav>
  );
}

/** A list with its filters and pages, all of which live in the address. */
export function ListPage<Name extends ListName>(props: Props<Name>): ReactElement {
  const { name, title, about, filterSet, empty } = props;
  const styles = useStyles2(getStyles);
  const { timeZone } = useDashboard();
  const address = useAddress();
  const filters = filtersIn(address.search, filterSet);
  const cursor = address.search.get('cursor');
  const answer = useList(name, { ...filters, ...props.parameters, cursor });
  const { body } = answer;
  const rows = body ? rowsOf(name, body) : [];
  const isNarrowed =
    (Object.keys(filters).length > 0 || cursor !== null) && (filterSet.timeless || body?.keptSince !== null);
  const clear = (
    <LinkButton variant="secondary" href={address.with({ ...noFilters(filterSet), sort: undefined })}>
      Clear the filters
    </LinkButton>
  );
  const renderRows = (): ReactNode => {
    if (rows.length > 0) return props.children(rows, body!);
    return isNarrowed ? (
      <CenteredMessage icon="search" title="Nothing matches these filters">
        <span>Names have to match whole, and * stands for any text.</span>
        {clear}
      </CenteredMessage>
    ) : (
      <CenteredMessage icon={empty.icon} title={empty.title}>
        <span>{empty.text}</span>
      </CenteredMessage>
    );
  };
  return (
    <PageLayout title={title} about={about} filters={filtersText(filters)}>
      {props.lead}
      <FilterBar set={filterSet}>{props.narrowControls}</FilterBar>
      {props.above}
      <AnswerNotes notes={body?.notes} />
      <AnswerBox noun={name} answer={answer} remedy={clear}>
        {renderRows}
      </AnswerBox>
      <div className={styles.foot}>
        <span role="status">
          {rows.length > 0 && `${plural(rows.length, 'row')}${body?.next ? ', and more on the next page' : ''}. `}
          {body?.keptSince && `Kept since ${timeInZone(body.keptSince, timeZone)}.`}
        </span>
        {rows.length > 0 && (
          <CsvDownload question={name} parameters={{ ...filters, ...props.parameters, fold: undefined }} />
        )}
        {answer.time && <time>Updated {timeInZone(answer.time, timeZone)}</time>}
        {body && <Pager next={body.next} />}
      </div>
    </PageLayout>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  foot: css(faint(theme), flexWrap(theme.spacing(1)), {
    alignItems: 'center',
    time: { marginLeft: 'auto' },
    nav: { display: 'flex', gap: theme.spacing(1) },
  }),
});
