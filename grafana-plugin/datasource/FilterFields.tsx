import { InlineField, InlineFieldRow, TagsInput } from '@grafana/ui';
import React, { useId, type ReactElement } from 'react';
import { FILTER_NAMES, type FilterName, type QueryFilters } from '../shared/query.ts';
import { STATUSES } from '../shared/statuses.ts';

/** The width of every label in the editors, so that their inputs line up. */
export const LABEL_WIDTH = 17;

const FILTERS: Record<FilterName, { label: string; tooltip: string }> = {
  orchestration: { label: 'Orchestration', tooltip: 'The SLS of the run, such as orch.deploy' },
  node: { label: 'Node', tooltip: 'A minion id' },
  result: { label: 'Result', tooltip: STATUSES.join(', ') },
  user: { label: 'User', tooltip: 'Who started the run' },
  master: { label: 'Master', tooltip: 'The Salt master that ran it' },
  kind: { label: 'Kind', tooltip: 'orchestration, or job for a state run outside one' },
  metadata: { label: 'Metadata', tooltip: 'key=value. All of them have to match' },
};

interface Props {
  filters: QueryFilters;
  onChange: (change: QueryFilters) => void;
}

/** An input for each filter, which takes values and variables. */
export function FilterFields({ filters, onChange }: Props): ReactElement {
  const id = useId();
  return (
    <InlineFieldRow>
      {FILTER_NAMES.map((name) => (
        <InlineField key={name} {...FILTERS[name]} labelWidth={LABEL_WIDTH}>
          <TagsInput
            id={`${id}-${name}`}
            width={32}
            placeholder="Any"
            addOnBlur
            autoColors={false}
            tags={[filters[name] ?? []].flat()}
            onChange={(values) => onChange({ [name]: values })}
          />
        </InlineField>
      ))}
    </InlineFieldRow>
  );
}
