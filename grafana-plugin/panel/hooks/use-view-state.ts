import { useCallback, useState } from 'react';
import type { ChangeView, ViewState } from '../model/view-state.ts';

/** The view state of a panel on a dashboard. */
export function useViewState(): [ViewState, ChangeView] {
  const [view, setView] = useState<ViewState>({});
  return [view, useCallback<ChangeView>((change) => setView((before) => ({ ...before, ...change })), [])];
}
