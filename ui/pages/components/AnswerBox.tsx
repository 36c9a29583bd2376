import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { type ReactElement, type ReactNode } from 'react';
import { CenteredMessage, RequestFailed, StaleBanner } from '../../progress/components/Notices.tsx';
import { COLUMN } from '../../progress/components/look.ts';
import { ClockContext, useClock } from '../../progress/hooks/use-clock.ts';
import type { Answer } from '../../progress/hooks/use-answer.ts';
import { surface } from './look.ts';
import { Remark, Section } from './Section.tsx';

interface Props<Body> {
  /** What it holds, such as "runs". */
  noun: string;
  answer: Answer<Body>;
  /** Stands in for "Try again" when the question itself is at fault. */
  remedy?: ReactNode;
  /** It takes the rest of the window's height. */
  fills?: boolean;
  /** It is one of several on a page, so it takes little room while it has no answer. */
  brief?: boolean;
  /** The answer brings its own boxes. */
  bare?: boolean;
  /** Said in place of what `children` gives, if that is false. */
  empty?: ReactNode;
  children: (body: Body) => ReactNode;
}

/** A box with an answer in it, or why there is none. An answer that cannot be renewed stays, under a warning. */
export function AnswerBox<Body>(props: Props<Body>): ReactElement {
  const { noun, answer, remedy, fills, brief, bare, empty, children } = props;
  const { body, time, problem, retry } = answer;
  const style = useStyles2(getStyle);
  const now = useClock();
  const renderContent = (): ReactNode => {
    if (body) return children(body) || <Remark>{empty}</Remark>;
    if (brief)
      return <Remark>{problem ? `The ${noun} could not be loaded. ${problem.message}` : `Loading ${noun}`}</Remark>;
    if (!problem) return <CenteredMessage title={`Loading ${noun}`} />;
    const fix = problem.code === 'invalid' && remedy;
    return <RequestFailed title={`The ${noun} could not be loaded`} of={problem} retry={retry} remedy={fix} />;
  };
  return (
    <ClockContext.Provider value={(problem && time) ?? now}>
      {body && problem && <StaleBanner staleness={{ since: time, cause: problem.message }} />}
      {bare && body ? (
        children(body)
      ) : (
        <div className={style} style={{ flex: fills ? 1 : undefined }} data-stale={problem !== undefined}>
          {renderContent()}
        </div>
      )}
    </ClockContext.Provider>
  );
}

/** One of a page's several answers, under its heading. */
export const AnswerSection = <Body,>({
  title,
  aside,
  ...box
}: Props<Body> & { title: string; aside?: ReactNode }): ReactElement => (
  <Section title={title} aside={aside}>
    <AnswerBox {...box} brief />
  </Section>
);

const getStyle = (theme: GrafanaTheme2) =>
  css(surface(theme), COLUMN, {
    overflow: 'clip',
    '> [role=status], > [role=alert]': { paddingBlock: theme.spacing(6) },
  });
