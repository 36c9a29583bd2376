import { Button } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import { FILTER_NAMES } from '../shared/query.ts';
import type { QueryFeed } from './use-own-query.ts';
import type { FramedProgress } from './read-progress.ts';
import { CenteredMessage } from '../../ui/progress/components/Notices.tsx';

interface Props extends QueryFeed {
  progress: FramedProgress | undefined;
  chosen: string;
  onChoose: (jid: string) => void;
}

/** Why the panel has neither a node nor a run to show. */
export function NoProgress({ progress, frames, error, loading, chosen, onChoose }: Props): ReactElement {
  if (loading) return <CenteredMessage title="Loading runs" />;
  if (error !== undefined && !progress) {
    return (
      <CenteredMessage icon="exclamation-triangle" title="Progress could not be loaded" bad>
        <span>{error}</span>
        {chosen && (
          <Button variant="secondary" size="sm" onClick={() => onChoose('')}>
            Show the latest runs
          </Button>
        )}
      </CenteredMessage>
    );
  }
  if (!progress && frames.some(({ length }) => length > 0)) {
    return (
      <CenteredMessage icon="table" title="This data has no nodes in it">
        <span>
          Use a Progress query of the Saltscope data source, the <code>salt_node_info</code> gauge from Prometheus, or a
          table with <code>node</code> and <code>status</code> fields.
        </span>
      </CenteredMessage>
    );
  }
  // Prometheus drops an exporter's series at the first scrape that fails.
  if (progress?.isScraped === false) {
    return (
      <CenteredMessage icon="exclamation-triangle" title="Prometheus has no current data from the exporter" bad>
        Check that the exporter runs, that Prometheus scrapes it, and that the time range ends at now.
      </CenteredMessage>
    );
  }
  if (!progress?.origin && !progress?.isScraped) {
    return (
      <CenteredMessage icon="info-circle" title="The query returned no nodes">
        Either no run matches it, or its data source has no current data from the exporter.
      </CenteredMessage>
    );
  }
  const { query } = progress.origin ?? {};
  const isFiltered = query && (query.inTimeRange || FILTER_NAMES.some((name) => query[name]?.length));
  return (
    <CenteredMessage
      icon={isFiltered ? 'filter' : 'rocket'}
      title={isFiltered ? 'No run matches the query' : 'No runs yet'}
    >
      <span>
        Nodes show here as soon as a run that matches the query starts, such as <code>salt-run state.orchestrate</code>
      </span>
    </CenteredMessage>
  );
}
