import { findChanges } from '../../../exporter/src/history/changes/question.ts';
import { compareRuns } from '../../../exporter/src/history/compare/question.ts';
import { findDrift } from '../../../exporter/src/history/drift/question.ts';
import { findPackages } from '../../../exporter/src/history/packages/question.ts';
import { findStates } from '../../../exporter/src/history/states/question.ts';
import { readGauges } from '../../../exporter/src/history/gauges.ts';
import { findNodeStates } from '../../../exporter/src/history/node-states.ts';
import { readNodes } from '../../../exporter/src/history/nodes.ts';
import type { Sql } from '../../../exporter/src/history/sql.ts';
import type * as Queries from '../../../exporter/src/contract/queries.ts';
import type { WorkTree } from '../../../exporter/src/trees/tree.ts';

/** History's questions on one connection. They have no deadline unless they are given one. */
export const historyReader = (sql: Sql) => ({
  changes: (query: Queries.ChangesQuery, deadline = Infinity) => findChanges(sql, query, deadline),
  packages: (query: Queries.PackagesQuery, deadline = Infinity) => findPackages(sql, query, deadline),
  drift: (query: Queries.DriftQuery, deadline = Infinity) => findDrift(sql, query, deadline),
  states: (query: Queries.StatesQuery, deadline = Infinity) => findStates(sql, query, deadline),
  compare: (a: WorkTree, b: WorkTree, query: Queries.CompareQuery, deadline = Infinity) =>
    compareRuns(sql, a, b, query, deadline),
  nodeStates: findNodeStates.bind(null, sql),
  nodes: readNodes.bind(null, sql),
  gauges: readGauges.bind(null, sql),
});
