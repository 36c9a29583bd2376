import { DataSourcePlugin } from '@grafana/data';
import type { SaltscopeQuery, SecureSettings } from '../shared/query.ts';
import { ConfigEditor } from './ConfigEditor.tsx';
import { SaltscopeDataSource, type JsonData } from './datasource.ts';
import { QueryEditor } from './QueryEditor.tsx';

/** The data source's entry, by the name that Grafana looks for. */
export const plugin = new DataSourcePlugin<SaltscopeDataSource, SaltscopeQuery, JsonData, SecureSettings>(
  SaltscopeDataSource,
)
  .setConfigEditor(ConfigEditor)
  .setQueryEditor(QueryEditor);
