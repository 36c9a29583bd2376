import { css, cx } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { useState, type ReactElement } from 'react';
import { EXPLAIN_FULL, moreLine } from '../../../exporter/src/contract/wording/findings.ts';
import { summariseFindings } from '../model/findings.ts';
import type { ShownRun } from '../model/progress.ts';
import { ELLIPSIS, textButton } from './look.ts';
import { NodeLinks } from './NodeLinks.tsx';

const MAX_LINES = 200;

/** Why the run failed or was slow, in a line or two that can be expanded. It has `folded` lines until then. */
export function FindingsSummary({ run, folded }: { run: ShownRun; folded: number }): ReactElement | null {
  const styles = useStyles2(getStyles);
  const [unfolded, setUnfolded] = useState(false);
  const findings = summariseFindings(run);
  if (findings.length === 0) return null;
  const hidden = findings.length - folded;
  return (
    <section aria-label="Findings" className={cx(styles.box, findings[0]?.tone === 'bad' && styles.badBox)}>
      <ul className={unfolded ? styles.whole : folded > 1 ? styles.cut : styles.clamped}>
        {findings.slice(0, unfolded ? MAX_LINES : folded).map((finding, index) => {
          const { heading, tone, text, location, stderr, nodes = [], count = nodes.length } = finding;
          return (
            <li key={index}>
              <strong className={styles[tone]}>{heading}</strong> {text}
              <span className={styles.faint}>
                {count > 0 && ' · '}
                <NodeLinks nodes={nodes} count={count} master={run.master} onMore={() => setUnfolded(true)} />
                {location && `${text || count > 0 ? ' · ' : ''}in ${location}`}
              </span>
              {stderr && <p>{unfolded ? stderr : stderr.split('\n').at(-1)}</p>}
            </li>
          );
        })}
        {unfolded && findings.length > MAX_LINES && (
          <li className={styles.faint}>{moreLine(findings.length - MAX_LINES, `${EXPLAIN_FULL} ${run.jid}`)}</li>
        )}
      </ul>
      <button type="button" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
        {unfolded ? 'Less' : hidden > 0 ? `${hidden} more` : 'More'}
      </button>
    </section>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  box: css({
    display: 'flex',
    alignItems: 'start',
    gap: theme.spacing(2),
    padding: theme.spacing(0.75, 1),
    borderLeft: `3px solid ${theme.colors.border.strong}`,
    borderRadius: 2,
    background: theme.colors.background.secondary,
    fontSize: theme.typography.bodySmall.fontSize,
    lineHeight: '20px',
    ul: { flex: 1, minWidth: 0, listStyle: 'none' },
    strong: { marginRight: 4 },
    p: { margin: 0, color: theme.colors.text.secondary },
    button: { ...textButton(theme), flex: 'none' },
  }),
  badBox: css({ borderLeftColor: theme.colors.error.main }),
  cut: css({ 'li, p': ELLIPSIS }),
  // Where only one finding shows, a line is too short for its reason.
  clamped: css({
    li: { display: '-webkit-box', overflow: 'hidden', WebkitBoxOrient: 'vertical', WebkitLineClamp: 2 },
    overflowWrap: 'anywhere',
  }),
  whole: css({ overflowWrap: 'anywhere', p: { whiteSpace: 'pre-wrap' } }),
  bad: css({ color: theme.colors.error.text }),
  warning: css({ color: theme.colors.warning.text }),
  plain: css({ color: theme.colors.text.primary }),
  faint: css({ color: theme.colors.text.secondary }),
});
