import { css } from '@emotion/css';
import { colorManipulator, type GrafanaTheme2 } from '@grafana/data';
import { Icon, useStyles2 } from '@grafana/ui';
import React, { useState, type ReactElement } from 'react';
import { isBadStatus } from '../../../exporter/src/contract/outcomes.ts';
import { formatSeconds } from '../../../exporter/src/contract/wording/durations.ts';
import { attemptsText } from '../../../exporter/src/contract/wording/outcomes.ts';
import type { Status, StepView } from '../../../exporter/src/contract/types.ts';
import { statusLabel } from '../../shared/statuses.ts';
import { Elapsed } from './Elapsed.tsx';
import { chip, ELLIPSIS, faint, stack, statusColor } from './look.ts';
import { StatusIcon } from './StatusIcon.tsx';
import { TraceButton } from './TraceButton.tsx';

const CHIP_WIDTH = 150;

interface Props {
  steps: StepView[];
  traceId: string;
  width: number;
  label?: string;
}

const standsOut = (status: Status): boolean => status === 'running' || isBadStatus(status);

function stepLabel(step: StepView): string {
  if (step.outcome === 'blocked') return 'Never ran';
  return step.outcome === 'would_change' ? 'Would change' : statusLabel(step);
}

function StepDetail({ step, traceId, width }: Omit<Props, 'steps'> & { step: StepView }): ReactElement {
  const styles = useStyles2(getStyles);
  const facts = [
    step.expected ? 'Expected, as in the last run' : stepLabel(step),
    attemptsText(step),
    step.target ? `${step.function} on ${step.target}` : step.function,
    step.requires.length > 0 && `${step.status === 'waiting' ? 'waits for' : 'requires'} ${step.requires.join(', ')}`,
    step.usualSeconds !== null && `usually takes ${formatSeconds(step.usualSeconds)}`,
  ];
  return (
    <div className={styles.detail}>
      <div>
        <strong>{step.id}</strong> · {facts.filter(Boolean).join(' · ')}{' '}
        {step.startTime !== null && <TraceButton traceId={traceId} spanId={step.spanId} of={step.id} look="text" />}
      </div>
      {step.reason && <div className={isBadStatus(step.status) ? styles.failure : undefined}>{step.reason}</div>}
      {step.steps.length > 0 && (
        <StepList steps={step.steps} traceId={traceId} width={width} label={`Steps of ${step.id}`} />
      )}
    </div>
  );
}

/** A run's steps in order. A click unfolds one, with the steps of its nested run. */
export function StepList({ steps, traceId, width, label = 'Steps' }: Props): ReactElement {
  const styles = useStyles2(getStyles);
  const [openIndex, setOpenIndex] = useState<number>();
  const open = openIndex === undefined ? undefined : steps[openIndex];
  // Past two lines, only the steps that need attention keep their names.
  const crowded = steps.length * CHIP_WIDTH > 2 * width;
  return (
    <div>
      <ol aria-label={label} className={styles.steps}>
        {steps.map((step, index) => {
          const inner = step.steps.find(({ status }) => status === 'running');
          const named = !crowded || standsOut(step.status) || index === openIndex;
          const status = step.expected ? 'Expected' : stepLabel(step);
          return (
            <li key={index}>
              <button
                type="button"
                aria-expanded={index === openIndex}
                aria-label={named ? undefined : `${status} ${step.id}`}
                title={step.id}
                data-step-status={step.status}
                data-expected={step.expected}
                style={named ? undefined : { padding: '0 4px' }}
                onClick={() => setOpenIndex(index === openIndex ? undefined : index)}
              >
                <StatusIcon status={step.status} expected={step.expected} size={14} label={status} />
                {named && (
                  <>
                    <span className={styles.name}>
                      {step.id}
                      {inner && <small> › {inner.id}</small>}
                    </span>
                    {step.status !== 'skip' && step.startTime !== null && (
                      <small>
                        <Elapsed of={step} />
                      </small>
                    )}
                    {step.outcome === 'blocked' && <small>never ran</small>}
                    {step.attempts > 1 && <small>· {attemptsText(step)}</small>}
                    {step.steps.length > 0 && <Icon name={index === openIndex ? 'angle-up' : 'angle-down'} />}
                  </>
                )}
              </button>
            </li>
          );
        })}
      </ol>
      {open && <StepDetail key={openIndex} step={open} traceId={traceId} width={width - 16} />}
    </div>
  );
}

function getStyles(theme: GrafanaTheme2) {
  const tinted = (status: Status) => ({
    borderColor: colorManipulator.alpha(statusColor(theme, status), 0.6),
    background: colorManipulator.alpha(statusColor(theme, status), 0.1),
  });
  return {
    steps: css({
      display: 'flex',
      flexWrap: 'wrap',
      rowGap: theme.spacing(0.5),
      listStyle: 'none',
      li: { display: 'flex', alignItems: 'center', maxWidth: '100%' },
      'li:not(:last-child)::after': { content: '""', width: 8, borderTop: `1px solid ${theme.colors.border.strong}` },
      button: { ...chip(theme), minWidth: 0 },
      'button[data-step-status=running]': tinted('running'),
      'button[data-step-status=failure]': tinted('failure'),
      'button[data-step-status=waiting], button[data-step-status=skip]': { color: theme.colors.text.secondary },
      'button[data-expected=true]': { borderStyle: 'dashed', borderColor: theme.colors.border.medium },
      small: { color: theme.colors.text.secondary, font: 'inherit', fontVariantNumeric: 'tabular-nums' },
      'button > svg': { margin: '0 -4px' },
    }),
    name: css(ELLIPSIS, { maxWidth: 320 }),
    detail: css(stack(theme.spacing(0.5)), faint(theme), {
      margin: theme.spacing(0.75, 0, 0, 0.5),
      paddingLeft: theme.spacing(1.25),
      borderLeft: `2px solid ${theme.colors.border.medium}`,
      overflowWrap: 'anywhere',
      strong: { color: theme.colors.text.primary },
    }),
    failure: css({ color: theme.colors.error.text, whiteSpace: 'pre-wrap' }),
  };
}
