import { textUtil, type AnnotationEvent, type AnnotationSupport } from '@grafana/data';
import { of } from 'rxjs';
import type { RunSummary } from '../shared/api.ts';
import { rowsNamed } from '../shared/frames.ts';
import type { SaltscopeQuery } from '../shared/query.ts';
import { metadataPairs, runStatusLabel, runTitle } from '../shared/run-text.ts';
import { AnnotationEditor } from './QueryEditor.tsx';

const ANNOTATION_LIMIT = 500;

function toAnnotation(run: RunSummary): AnnotationEvent {
  const lines = [`Run ${run.jid}${run.user ? ` by ${run.user}` : ''}`, run.reason].filter((line) => line !== null);
  return {
    time: run.startTime,
    timeEnd: run.endTime ?? Math.max(run.startTime, Date.now()),
    isRegion: true,
    // Grafana renders an annotation's title and text as HTML.
    title: textUtil.escapeHtml(`${runTitle(run)}: ${runStatusLabel(run)}`),
    text: lines.map((line) => textUtil.escapeHtml(line)).join('<br>'),
    tags: [run.status, ...(run.dry ? ['dry run'] : []), ...metadataPairs(run)],
  };
}

/** Shows each run in the time range as a region. */
export const runAnnotations: AnnotationSupport<SaltscopeQuery> = {
  QueryEditor: AnnotationEditor,
  getDefaultQuery: () => ({ queryType: 'runs' }),
  // Grafana waits for an annotation's query to end, so it must not stream.
  prepareQuery: ({ target }) => ({
    refId: 'Anno',
    limit: ANNOTATION_LIMIT,
    ...target,
    queryType: 'runs',
    inTimeRange: true,
    live: false,
  }),
  processEvents: (_annotation, frames) => of(rowsNamed('runs', frames).map(toAnnotation)),
};
