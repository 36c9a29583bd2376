import { InlineField, InlineFieldRow, InlineSwitch, Input, RadioButtonGroup } from '@grafana/ui';
import React, { useId, type ReactElement } from 'react';
import { DEFAULT_RUN_LIMIT, type SaltscopeQuery, type VariableQuery } from '../shared/query.ts';
import { FilterFields, LABEL_WIDTH } from './FilterFields.tsx';

interface Props<Query> {
  query: Query;
  onChange: (query: Query) => void;
  onRunQuery: () => void;
}

const QUERY_TYPES = [
  { value: 'progress', label: 'Progress', description: 'The query for the Saltscope progress panel' },
  { value: 'nodes', label: 'Nodes', description: 'A table with a row for each node' },
  { value: 'runs', label: 'Runs', description: 'A table of current and recent runs' },
  { value: 'events', label: 'Events', description: 'A table of what happened on one node in one run' },
] as const;

const LISTS = [
  { value: 'runs', label: 'Runs' },
  { value: 'orchestrations', label: 'Orchestrations' },
  { value: 'nodes', label: 'Nodes' },
  { value: 'users', label: 'Users' },
  { value: 'masters', label: 'Masters' },
] as const;

function updater<Query>({ query, onChange, onRunQuery }: Props<Query>): (change: Partial<Query>) => void {
  return (change) => {
    onChange({ ...query, ...change });
    onRunQuery();
  };
}

function Toggle(props: { label: string; tooltip: string; value: boolean; onChange: (value: boolean) => void }) {
  const id = useId();
  return (
    <InlineField label={props.label} tooltip={props.tooltip} labelWidth={LABEL_WIDTH}>
      <InlineSwitch id={id} value={props.value} onChange={(event) => props.onChange(event.currentTarget.checked)} />
    </InlineField>
  );
}

/** Edits a panel's query. */
export function QueryEditor(props: Props<SaltscopeQuery>): ReactElement {
  const { queryType = 'progress', run = '', limit, live = true, inTimeRange = false } = props.query;
  const update = updater(props);
  const id = useId();
  return (
    <>
      <InlineFieldRow>
        <InlineField label="Show" labelWidth={LABEL_WIDTH}>
          <RadioButtonGroup options={[...QUERY_TYPES]} value={queryType} onChange={(v) => update({ queryType: v })} />
        </InlineField>
        {queryType !== 'runs' && (
          <InlineField label="Run" tooltip="A jid, or a variable such as $run" labelWidth={LABEL_WIDTH}>
            <Input
              id={`${id}-run`}
              width={32}
              placeholder="Latest on each node"
              value={run}
              onChange={({ currentTarget }) => props.onChange({ ...props.query, run: currentTarget.value })}
              onBlur={props.onRunQuery}
              onKeyDown={({ key }) => key === 'Enter' && props.onRunQuery()}
            />
          </InlineField>
        )}
      </InlineFieldRow>
      <FilterFields filters={props.query} onChange={update} />
      <InlineFieldRow>
        <Toggle
          label="Live"
          tooltip="Keep polling, and update as runs change"
          value={live}
          onChange={(v) => update({ live: v })}
        />
        <Toggle
          label="In time range"
          tooltip="Only runs that were running during the dashboard's time range"
          value={inTimeRange}
          onChange={(value) => update({ inTimeRange: value })}
        />
        <InlineField label="Run limit" tooltip="The maximum number of runs to list" labelWidth={LABEL_WIDTH}>
          <Input
            id={`${id}-limit`}
            type="number"
            min={1}
            width={12}
            placeholder={String(DEFAULT_RUN_LIMIT)}
            defaultValue={limit}
            onBlur={({ currentTarget }) => update({ limit: currentTarget.valueAsNumber || undefined })}
          />
        </InlineField>
      </InlineFieldRow>
    </>
  );
}

/** Edits which runs become annotations. */
export function AnnotationEditor(props: Props<SaltscopeQuery>): ReactElement {
  return <FilterFields filters={props.query} onChange={updater(props)} />;
}

/** Edits a dashboard variable's query. */
export function VariableEditor({ query: given, onChange }: Props<VariableQuery>): ReactElement {
  // A new variable's query is an empty string.
  const query = typeof given === 'object' ? given : { refId: 'variable' };
  const { list = 'runs', offerLatest = true } = query;
  const update = (change: Partial<VariableQuery>): void => onChange({ ...query, ...change });
  return (
    <>
      <InlineFieldRow>
        <InlineField label="List" labelWidth={LABEL_WIDTH}>
          <RadioButtonGroup options={[...LISTS]} value={list} onChange={(value) => update({ list: value })} />
        </InlineField>
        {list === 'runs' && (
          <Toggle
            label="Offer latest"
            tooltip="Start with an empty choice that stands for each node's current or last run"
            value={offerLatest}
            onChange={(value) => update({ offerLatest: value })}
          />
        )}
      </InlineFieldRow>
      <FilterFields filters={query} onChange={update} />
    </>
  );
}
