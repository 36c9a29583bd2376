import { textUtil, type AnnotationEvent, type AnnotationSupport, type DataFrame } from '@grafana/data';
import { of } from 'rxjs';
import { MAX_LIMIT } from '../../exporter/src/contract/queries.ts';
import type { RunSummary } from '../../exporter/src/contract/types.ts';
import { metadataTexts } from '../../exporter/src/contract/wording/runs.ts';
import { rowsNamed } from '../shared/frames.ts';
import type { SaltscopeQuery } from '../shared/query.ts';
import { runStatusLabel, runTitle } from '../../ui/shared/run-text.ts';
import { changeAnnotations, type TextAnnotation } from './change-annotations.ts';
import { problemAnnotations } from './problem-annotations.ts';
import { AnnotationEditor } from './QueryEditor.tsx';

const RUN_LIMIT = 500;

function runAnnotation(run: RunSummary): TextAnnotation {
  return {
    time: run.startTime,
    timeEnd: run.endTime ?? Math.max(run.startTime, Date.now()),
    title: `${runTitle(run)}: ${runStatusLabel(run)}`,
    lines: [`Run ${run.jid}${run.user ? ` by ${run.user}` : ''}`, run.reason].filter((line) => line !== null),
    tags: [run.status, ...(run.dry ? ['dry run'] : []), ...metadataTexts(run)],
  };
}

/** Grafana shows no notices for annotations, so the last one says what is missing. */
function annotationsOf(frame: DataFrame): TextAnnotation[] {
  const runs = rowsNamed('runs', [frame]).map(runAnnotation);
  const annotations = [...runs, ...changeAnnotations(frame), ...problemAnnotations(frame)];
  const warnings = frame.meta?.notices?.filter(({ severity }) => severity === 'warning') ?? [];
  annotations.at(-1)?.lines.push(...warnings.map(({ text }) => text));
  return annotations;
}

/** Grafana renders an annotation's title and text as HTML. */
function toEvent({ title, lines, ...rest }: TextAnnotation): AnnotationEvent {
  return {
    ...rest,
    isRegion: rest.timeEnd > rest.time,
    title: textUtil.escapeHtml(title),
    text: lines.map((line) => textUtil.escapeHtml(line)).join('<br>'),
  };
}

/** Shows each run or problem in the time range as a region, or what each run changed as a mark. */
export const annotationSupport: AnnotationSupport<SaltscopeQuery> = {
  QueryEditor: AnnotationEditor,
  getDefaultQuery: () => ({ queryType: 'runs' }),
  // Grafana waits for an annotation's query to end, so it must not stream.
  prepareQuery: ({ target }) => ({
    refId: 'Anno',
    ...(target?.queryType === 'changes' || target?.queryType === 'problems'
      ? { limit: MAX_LIMIT, ...target, format: 'table' }
      : { limit: RUN_LIMIT, ...target, queryType: 'runs' }),
    inTimeRange: true,
    live: false,
  }),
  processEvents: (_annotation, frames) => of(frames.flatMap(annotationsOf).map(toEvent)),
};
