import { css } from '@emotion/css';
import type { GrafanaTheme2, IconName } from '@grafana/data';
import { LinkButton, useStyles2 } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';
import { CenteredMessage, NoteList, StaleBanner } from '../../progress/components/Notices.tsx';
import { StatusIcon } from '../../progress/components/StatusIcon.tsx';
import { flexRow, flexWrap, link, outlined, WRAPPED } from '../../progress/components/look.ts';
import { ClockContext, useTicks } from '../../progress/hooks/use-clock.ts';
import { disconnectedText } from '../../progress/model/stale-text.ts';
import type { Note } from '../../../exporter/src/contract/types.ts';
import { client } from '../exporter.ts';
import { useStatus } from '../hooks/use-status.ts';
import { useTitle } from '../hooks/use-title.ts';
import { listHref, type PageName } from '../model/routes.ts';

interface Props {
  title: string;
  /** What narrows the page, for the tab's title. */
  filters?: string;
  about?: ReactNode;
  /** Its content has a heading of its own, so this one is only for screen readers. */
  bare?: boolean;
  children: ReactNode;
}

/** What holds for every page: the exporter is not reading Salt, or is still importing older jobs. */
function Banners(): ReactElement {
  const style = useStyles2(getImportStyle);
  const { sources = [], notes = [] } = useStatus() ?? {};
  const down = sources.filter(({ connected }) => !connected);
  return (
    <>
      {down.length > 0 && <StaleBanner staleness={{ since: undefined, cause: disconnectedText(down) }} />}
      {notes.map(({ text }, index) => (
        <p key={index} role="note" className={style}>
          <StatusIcon status="running" decorative turns />
          <span>{text}</span>
        </p>
      ))}
    </>
  );
}

/** What an answer lacks, beyond what the page's banner says. */
export const AnswerNotes = ({ notes }: { notes: Note[] | undefined }): ReactElement => (
  <NoteList notes={notes?.filter(({ code }) => code !== 'importing')} />
);

/** A page's title and heading, its banners, and the clock of its durations. */
export function PageLayout({ title, filters, about, bare, children }: Props): ReactElement {
  const style = useStyles2(getStyle);
  useTitle(filters ? `${title}: ${filters}` : title);
  return (
    <ClockContext.Provider value={useTicks() + client.skewMillis}>
      <Banners />
      <div className={bare ? 'sr-only' : style}>
        <h1>{title}</h1>
        {about && <p>{about}</p>}
      </div>
      {children}
    </ClockContext.Provider>
  );
}

/** A page with nothing to show but why, and the way back. */
export function DeadEnd(props: { title: string; icon?: IconName; list?: PageName; children: string }): ReactElement {
  const { list = 'runs' } = props;
  return (
    <PageLayout title={props.title} bare>
      <CenteredMessage icon={props.icon ?? 'exclamation-triangle'} title={props.title} bad>
        <span>{props.children}</span>
        <LinkButton variant="secondary" href={listHref(list)}>
          Show all {list}
        </LinkButton>
      </CenteredMessage>
    </PageLayout>
  );
}

const getStyle = (theme: GrafanaTheme2) =>
  css(flexWrap(theme.spacing(0.25, 1.5)), {
    alignItems: 'baseline',
    overflowWrap: 'anywhere',
    h1: { ...theme.typography.h3, margin: 0, fontWeight: theme.typography.fontWeightMedium },
    a: link(theme),
    p: { margin: 0, color: theme.colors.text.secondary, a: { textDecoration: 'underline' } },
  });

const getImportStyle = (theme: GrafanaTheme2) =>
  css(flexRow(theme.spacing(1)), outlined(theme, theme.colors.info.borderTransparent), {
    margin: 0,
    padding: theme.spacing(0.75, 1),
    background: theme.colors.info.transparent,
    span: WRAPPED,
  });
