import { Button } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import { plural } from '../../../exporter/src/contract/wording/runs.ts';
import type { ShownRun } from '../model/progress.ts';
import { SEARCH_HELP } from '../model/search.ts';
import { CenteredMessage } from './Notices.tsx';

/** Why the data has no node. */
export function NoNodes({ run, chosen }: { run: ShownRun | undefined; chosen: string }): ReactElement {
  const reached = Object.values(run?.nodeCounts ?? {}).reduce((sum, count) => sum + count, 0);
  if (reached > 0) {
    return (
      <CenteredMessage icon="filter" title="No node matches the query">
        This run has {plural(reached, 'node')}. Check the query&apos;s Node and Result filters.
      </CenteredMessage>
    );
  }
  if (run?.status === 'running')
    return <CenteredMessage icon="hourglass" title="This run has not reached any node yet" />;
  if (run) return <CenteredMessage icon="info-circle" title="This run did not reach any node" />;
  return (
    <CenteredMessage icon="search" title="No nodes to show">
      {chosen ? 'No node has this as its current or last run.' : 'No node has a run that matches the query.'}
    </CenteredMessage>
  );
}

/** The toolbar's search and filters leave no node. */
export function NoMatch({ searching, onClear }: { searching: boolean; onClear: () => void }): ReactElement {
  return (
    <CenteredMessage icon="search" title="No node matches">
      {searching && <span>{SEARCH_HELP}</span>}
      <Button variant="secondary" size="sm" onClick={onClear}>
        Clear search and filters
      </Button>
    </CenteredMessage>
  );
}
