import React, { type ReactElement, type ReactNode } from 'react';
import { useViewActions } from '../hooks/use-view-actions.ts';

/** Shows another run on a click. */
export function RunButton({ jid, children }: { jid: string; children: ReactNode }): ReactElement {
  const { onChoose } = useViewActions();
  return (
    <button type="button" title={`Show run ${jid}`} onClick={() => onChoose(jid)}>
      {children}
    </button>
  );
}
