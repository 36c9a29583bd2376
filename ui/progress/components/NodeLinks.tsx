import React, { type ReactElement } from 'react';
import { unnamedText } from '../../../exporter/src/contract/wording/findings.ts';
import { useViewActions } from '../hooks/use-view-actions.ts';
import { nodeKey } from '../model/progress.ts';
import { Some } from './Some.tsx';

const FIRST_NODES = 3;

interface Props {
  nodes: string[];
  count: number;
  master: string;
  onMore?: () => void;
}

/** The first few of some nodes, each of which opens on a click, and a count of the rest. */
export function NodeLinks({ nodes, count, master, onMore }: Props): ReactElement {
  const { onOpen } = useViewActions();
  if (nodes.length === 0) return <>{unnamedText(count, 0)}</>;
  return (
    <Some items={nodes} first={FIRST_NODES} count={count} onMore={onMore}>
      {(node) => (
        <button type="button" onClick={() => onOpen(nodeKey({ master, node }))}>
          {node}
        </button>
      )}
    </Some>
  );
}
