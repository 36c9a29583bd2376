import { createContext, useContext } from 'react';

/** What any part of a `ProgressView` can do with it. A key is a `nodeKey`. */
interface ViewActions {
  openKey: string | undefined;
  onOpen: (key: string) => void;
  /** An empty jid is each node's latest run. */
  onChoose: (jid: string) => void;
}

export const ViewActionsContext = createContext<ViewActions | undefined>(undefined);

export const useViewActions = (): ViewActions => useContext(ViewActionsContext)!;
