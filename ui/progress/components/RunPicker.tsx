import { Combobox, type ComboboxOption } from '@grafana/ui';
import React, { useId, useMemo, type ReactElement } from 'react';
import type { RunSummary } from '../../../exporter/src/contract/types.ts';
import { metadataTexts } from '../../../exporter/src/contract/wording/runs.ts';
import { LATEST_RUNS, runStatusLabel, runTitle } from '../../shared/run-text.ts';
import { timeInZone, useDashboard } from '../hooks/use-dashboard.ts';
import { useViewActions } from '../hooks/use-view-actions.ts';

// The combobox takes an empty value for no choice at all.
const LATEST = ' ';

function toOption(run: RunSummary, timeZone: string): ComboboxOption {
  const started = Number.isNaN(run.startTime) ? run.jid : timeInZone(run.startTime, timeZone);
  return {
    value: run.jid,
    label: `${runTitle(run)}, ${started}`,
    description: [runStatusLabel(run), run.user, ...metadataTexts(run)].filter(Boolean).join(' · '),
    group: run.status === 'running' ? 'Running' : 'Recent',
  };
}

/** The current and recent runs to choose from. It also takes a pasted jid. */
export function RunPicker({ runs, chosen }: { runs: RunSummary[]; chosen: string }): ReactElement {
  const { onChoose } = useViewActions();
  const { timeZone } = useDashboard();
  const id = useId();
  const options = useMemo(
    () => [
      { value: LATEST, label: LATEST_RUNS, description: 'The current or last run of every node' },
      ...runs.map((run) => toOption(run, timeZone)),
    ],
    [runs, timeZone],
  );
  return (
    <>
      <label id={`${id}-label`} htmlFor={id} hidden>
        Run to show
      </label>
      <Combobox
        id={id}
        aria-labelledby={`${id}-label`}
        prefixIcon="history"
        createCustomValue
        customValueDescription="Open this jid"
        options={options}
        value={chosen || LATEST}
        onChange={({ value }) => onChoose(value.trim())}
      />
    </>
  );
}
