import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Button, Combobox, Field, RadioButtonGroup, useStyles2 } from '@grafana/ui';
import React, { useId, useReducer, useState, type ReactElement, type ReactNode } from 'react';
import { flexWrap } from '../../progress/components/look.ts';
import { currentAddress, navigate, useAddress } from '../hooks/use-address.ts';
import { type Choice, type FilterSet, filtersIn, noFilters, filterText, valuesOf } from '../model/filters.ts';
import type { AddressParameters } from '../model/routes.ts';
import { NARROW } from './look.ts';
import { TextField } from './TextField.tsx';
import { TimeFilter } from './TimeFilter.tsx';

/** With more options than this, a choice is a list that opens. */
const MAX_BUTTONS = 4;

interface ChoiceProps {
  choice: Choice;
  values: string[];
  onChange: (parameters: AddressParameters) => void;
}

function ChoiceField({ choice: { name, label, options }, values, onChange }: ChoiceProps): ReactElement {
  const keyOf = (each: string[]): string => each.toSorted().join();
  // A link may hold values that no option has.
  const isOffered = options.some((option) => keyOf(option.values) === keyOf(values));
  const all = isOffered ? options : [...options, { label: values.join(', '), values }];
  const id = useId();
  const keyed = all.map(({ values: each, ...option }) => ({ ...option, value: keyOf(each) }));
  const choose = (key: string): void => onChange({ [name]: key.split(',') });
  if (options.length > MAX_BUTTONS) {
    return (
      <Field label={label} htmlFor={id} noMargin data-set={values.length > 0}>
        <Combobox id={id} options={keyed} value={keyOf(values)} onChange={({ value }) => choose(value)} />
      </Field>
    );
  }
  return (
    <Field label={label} noMargin data-type="choice" data-set={values.length > 0}>
      <RadioButtonGroup aria-label={label} options={keyed} value={keyOf(values)} onChange={choose} />
    </Field>
  );
}

/** A list's filters, which live in the address. `children` are controls for a narrow screen. */
export function FilterBar({ set, children }: { set: FilterSet; children?: ReactNode }): ReactElement {
  const styles = useStyles2(getStyles);
  const address = useAddress();
  const [isOpen, setOpen] = useState(false);
  // New fields drop the text that has not been applied yet.
  const [clears, dropDrafts] = useReducer((count: number) => count + 1, 0);
  const filters = filtersIn(address.search, set);
  const canFold = set.more.length > 0;
  const count = Object.keys(filters).length;
  const onChange = (parameters: AddressParameters): void =>
    navigate(currentAddress().with({ ...parameters, cursor: undefined }));
  const clear = (): void => {
    dropDrafts();
    onChange(noFilters(set));
  };
  return (
    <div role="search" aria-label="Filters" className={styles.bar} data-open={isOpen || !canFold}>
      {set.choices.map((choice) => (
        <ChoiceField key={choice.name} choice={choice} values={filters[choice.name] ?? []} onChange={onChange} />
      ))}
      {!set.timeless && <TimeFilter key={clears} from={filters.from?.[0]} to={filters.to?.[0]} onChange={onChange} />}
      {[...set.main, ...set.more.filter(({ name }) => isOpen || name in filters)].map(({ name, ...filter }) => (
        <div key={`${name} ${clears}`} data-set={name in filters}>
          <TextField
            label={filter.label}
            placeholder={filter.example && `e.g. ${filter.example}`}
            value={filterText(filters[name] ?? [])}
            onCommit={(text) => onChange({ [name]: valuesOf(text, filter) })}
          />
        </div>
      ))}
      {children && (
        <div className={styles.narrowOnly} data-set>
          {children}
        </div>
      )}
      <div data-type="buttons" data-set>
        {canFold && (
          <Button variant="secondary" icon="filter" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            <span className={styles.wideOnly}>{isOpen ? 'Fewer' : 'More'}</span>
            <span className={styles.narrowOnly}>Filters</span>
          </Button>
        )}
        {count > 0 && (
          <Button variant="secondary" fill="text" icon="times" onClick={clear}>
            Clear
          </Button>
        )}
      </div>
    </div>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  bar: css(flexWrap(theme.spacing(1)), {
    alignItems: 'end',
    '> *': { flex: '1 1 150px', minWidth: 0, maxWidth: 220 },
    '> [data-type]': { flex: 'none', maxWidth: '100%' },
    '> [data-type=buttons]': { display: 'flex', gap: theme.spacing(0.5) },
    [NARROW]: { '> *': { maxWidth: '100%' }, '&[data-open=false] > :not([data-set=true])': { display: 'none' } },
  }),
  wideOnly: css({ [NARROW]: { display: 'none' } }),
  narrowOnly: css({ display: 'none', [NARROW]: { display: 'block' } }),
});
