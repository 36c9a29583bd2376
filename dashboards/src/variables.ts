/** The dashboards' variables. No dashboard names a data source, so each can be imported anywhere. */
import {
  CustomVariableBuilder,
  DatasourceVariableBuilder,
  QueryVariableBuilder,
  VariableRefresh,
  VariableSort,
} from '@grafana/grafana-foundation-sdk/dashboard';
import { DATASOURCE_ID } from '../../grafana-plugin/shared/query.ts';

/** The Prometheus that is chosen. */
export const PROMETHEUS = { type: 'prometheus', uid: '${prometheus}' };

/** The exporter that is chosen. */
export const SALTSCOPE = { type: DATASOURCE_ID, uid: '${saltscope}' };

/** Chooses `PROMETHEUS`. */
export const prometheusVariable = (): DatasourceVariableBuilder =>
  new DatasourceVariableBuilder('prometheus').label('Prometheus').type(PROMETHEUS.type);

/** Chooses `SALTSCOPE`. */
export const saltscopeVariable = (): DatasourceVariableBuilder =>
  new DatasourceVariableBuilder('saltscope').label('Saltscope').type(SALTSCOPE.type);

/** Chooses where traces open. A data source variable lists only one type, and this may be Jaeger or Tempo. */
export const tracesVariable = (): CustomVariableBuilder =>
  new CustomVariableBuilder('traces')
    .label('Traces')
    .description('The uid of the Jaeger or Tempo data source in which traces open. Type in any other.')
    .values('jaeger,tempo')
    .current({ text: 'jaeger', value: 'jaeger' })
    .allowCustomValue(true);

/** Chooses one value of a label, from those that these series have. */
export const labelVariable = (label: string, title: string, series: string): QueryVariableBuilder =>
  new QueryVariableBuilder(label)
    .label(title)
    .datasource(PROMETHEUS)
    .query(`label_values(${series}, ${label})`)
    .refresh(VariableRefresh.OnTimeRangeChanged)
    .sort(VariableSort.AlphabeticalAsc);

/** Lets a variable have several values, and starts it with all. */
export const anyOf = (variable: QueryVariableBuilder): QueryVariableBuilder =>
  variable.multi(true).includeAll(true).allValue('.*').current({ text: 'All', value: '$__all' });

/** Chooses the masters. */
export const masterVariable = (): QueryVariableBuilder =>
  anyOf(labelVariable('master', 'Master', 'saltscope_source_connected'));

/** Matches the chosen masters. */
export const OF_MASTERS = 'master=~"$master"';
