import { css } from '@emotion/css';
import type { GrafanaTheme2, SelectableValue } from '@grafana/data';
import { Button, Dropdown, FilterInput, Menu, RadioButtonGroup, useStyles2 } from '@grafana/ui';
import React, { type ReactElement } from 'react';
import { OUTCOME_KINDS } from '../../../exporter/src/contract/outcome-kinds.ts';
import type { OutcomeKind } from '../../../exporter/src/contract/types.ts';
import { STATUS_LABELS } from '../../shared/statuses.ts';
import type { Arrangement } from '../model/arrange.ts';
import { KIND_LOOKS, kindLabel } from '../model/outcomes.ts';
import { SEARCH_HELP } from '../model/search.ts';
import { SORT_LABELS, type NodeLayout, type NodeSortKey } from '../view-options.ts';
import { chip, flexWrap } from './look.ts';
import { StatusIcon } from './StatusIcon.tsx';

const LAYOUT_OPTIONS: SelectableValue<NodeLayout>[] = [
  { value: 'rows', icon: 'list-ul', label: 'Rows', description: 'A row for each node' },
  { value: 'grid', icon: 'apps', label: 'Grid', description: 'A small cell for each node' },
  { value: 'timeline', icon: 'clock-nine', label: 'Timeline', description: 'Each step on each node, over time' },
];

interface Props {
  counts: Map<OutcomeKind, number>;
  dry: boolean;
  arrangement: Arrangement;
  onArrange: (change: Partial<Arrangement>) => void;
  layout: NodeLayout;
  onLayout: (layout: NodeLayout) => void;
  narrow: boolean;
}

/** The counts by status, which are also filters; the search; the order; and the layout. */
export function Toolbar({ counts, dry, arrangement, onArrange, layout, onLayout, narrow }: Props): ReactElement {
  const styles = useStyles2(getStyles, narrow);
  const { search, kinds, sort } = arrangement;
  const toggle = (kind: OutcomeKind): void =>
    onArrange({ kinds: kinds.includes(kind) ? kinds.filter((other) => other !== kind) : [...kinds, kind] });
  const countOf = (kind: OutcomeKind): string => (counts.get(kind) ?? 0).toLocaleString('en');
  const layouts = LAYOUT_OPTIONS.map(({ icon, label, ...option }) =>
    narrow ? { ...option, icon, ariaLabel: label } : { ...option, label },
  );
  const sortMenu = (
    <Menu>
      {(Object.keys(SORT_LABELS) as NodeSortKey[]).map((key) => (
        <Menu.Item
          key={key}
          label={SORT_LABELS[key]}
          active={key === sort.key}
          onClick={() => onArrange({ sort: { key, reversed: false } })}
        />
      ))}
    </Menu>
  );
  return (
    <div className={styles.toolbar}>
      <div role="group" aria-label="Filter by status" className={styles.counts}>
        {OUTCOME_KINDS.filter((kind) => counts.has(kind) || kinds.includes(kind)).map((kind) => (
          <button
            key={kind}
            type="button"
            className={styles.count}
            aria-pressed={kinds.includes(kind)}
            aria-label={`${countOf(kind)} ${kindLabel(kind, dry)}`}
            title={`${kindLabel(kind, dry)}: click to filter`}
            onClick={() => toggle(kind)}
          >
            <StatusIcon status={KIND_LOOKS[kind]} decorative />
            <strong>{countOf(kind)}</strong>{' '}
            {/* Several kinds share an icon, which alone stands only for the plain one. */}
            {(!narrow || kindLabel(kind, dry) !== STATUS_LABELS[KIND_LOOKS[kind]]) && kindLabel(kind, dry)}
          </button>
        ))}
      </div>
      <div className={styles.controls}>
        <FilterInput
          aria-label="Search nodes"
          placeholder="Search nodes"
          title={SEARCH_HELP}
          escapeRegex={false}
          value={search}
          onChange={(value) => onArrange({ search: value })}
        />
        <Dropdown overlay={sortMenu} placement="bottom-end">
          <Button variant="secondary" icon="sort-amount-down" aria-label="Sort" title="Sort" />
        </Dropdown>
        <RadioButtonGroup aria-label="Layout" options={layouts} value={layout} onChange={onLayout} />
      </div>
    </div>
  );
}

const getStyles = (theme: GrafanaTheme2, narrow: boolean) => ({
  toolbar: css(flexWrap(theme.spacing(1)), { alignItems: 'center' }),
  counts: css(flexWrap(theme.spacing(0.5)), { flex: '100 1 auto' }),
  count: css(chip(theme), {
    height: 32,
    gap: narrow ? 4 : 6,
    padding: theme.spacing(0, narrow ? 0.75 : 1),
    color: theme.colors.text.secondary,
    fontSize: theme.typography[narrow ? 'bodySmall' : 'body'].fontSize,
    strong: { color: theme.colors.text.primary, fontVariantNumeric: 'tabular-nums' },
  }),
  controls: css({
    display: 'flex',
    flex: '1 1 auto',
    gap: theme.spacing(1),
    width: narrow ? 300 : 460,
    minWidth: 300,
    '> :not(:first-child)': { flex: 'none' },
  }),
});
