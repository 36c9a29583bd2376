import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import { runPath } from '../../../exporter/src/contract/client.ts';
import { REPORT_FORMATS } from '../../../exporter/src/contract/downloads.ts';
import type { RunSummary } from '../../../exporter/src/contract/types.ts';
import { faint, flexWrap, link } from '../../progress/components/look.ts';
import { getFile } from '../exporter.ts';
import { useStatus } from '../hooks/use-status.ts';
import { runLinks } from '../model/run-links.ts';
import { Download } from './Download.tsx';
import { NARROW } from './look.ts';

/** The way from a run to history, and its report. Where no link leads to its trace, the id does. */
export function RunLinks({ run }: { run: RunSummary }): ReactElement {
  const status = useStatus();
  return (
    <nav aria-label="Around this run" className={useStyles2(getStyle)}>
      {runLinks(run).map(({ label, href }) => (
        <a key={label} href={href}>
          {label}
        </a>
      ))}
      <div>
        {status?.traceUrl === null && !run.untraced && (
          <span title="With --trace-url, the exporter links to the trace">
            Trace id <span style={{ userSelect: 'all' }}>{run.traceId}</span>
          </span>
        )}
        {Object.entries(REPORT_FORMATS).map(([format, { label, type, extension }]) => (
          <Download
            key={format}
            label={label}
            title={`Download the report as ${label}`}
            fileName={`run-${run.jid}.${extension}`}
            read={async () => [(await getFile(`${runPath(run.jid)}/report?output=${format}`, type)).text]}
          />
        ))}
      </div>
    </nav>
  );
}

const getStyle = (theme: GrafanaTheme2) =>
  css(faint(theme), flexWrap(theme.spacing(0, 2)), {
    marginBlock: theme.spacing(-0.75),
    lineHeight: '24px',
    a: link(theme),
    '> div': { ...flexWrap(theme.spacing(0, 1)), marginLeft: 'auto' },
    [NARROW]: { order: 1, marginBottom: 0, '> div': { marginLeft: 0 } },
  });
