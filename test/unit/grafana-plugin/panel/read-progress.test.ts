import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { nodeMarks } from '../../../../exporter/src/contract/wording/outcomes.ts';
import { nodeLabel } from '../../../../ui/progress/model/outcomes.ts';
import { lastFailedRun, notableRuns } from '../../../../ui/progress/model/progress.ts';
import { progressInFrames } from '../../../../grafana-plugin/panel/read-progress.ts';
import { stalenessOf } from '../../../../grafana-plugin/panel/staleness.ts';
import { fromFrame, toFrame } from '../../../../grafana-plugin/shared/frames.ts';
import { nodeRow, runDetail } from '../../../grafana/rows.ts';

const table = (columns, more = {}) => ({
  length: Object.values(columns)[0].length,
  fields: Object.entries(columns).map(([name, values]) => ({
    name,
    values,
    config: {},
    type: name === 'Time' ? 'time' : typeof values.find((value) => value !== null),
  })),
  ...more,
});

describe("frames of Saltscope's data source", () => {
  it('carry every property of a node and of a run', () => {
    const row = nodeRow('web1', { event: { name: 'drained', time: 5 }, statesDone: 0, statesTotal: 3 });
    expect(fromFrame('nodes', toFrame('nodes', [row]))).toEqual([row]);
    const run = runDetail('1', { saltenv: 'base', untraced: true, folded: { counts: { success: 2 } } });
    expect(fromFrame('run', toFrame('run', [run]))).toEqual([run]);
  });

  it('give the same nodes after any updates, and the same objects for those that did not change', () => {
    const pool = ['a', 'b'].flatMap((name) => [nodeRow(name), nodeRow(name, { status: 'failure', reason: 'no' })]);
    const check = (updates) => {
      let sent, read;
      for (const rows of updates) {
        const frame = toFrame('nodes', rows, sent);
        const next = progressInFrames([frame], '', read);
        expect(frame).toEqual(toFrame('nodes', rows));
        expect(sent?.frame).toEqual(sent && toFrame('nodes', sent.rows));
        expect(next.nodes).toEqual(rows);
        rows.forEach((row, at) => expect(next.nodes[at] === read?.nodes[at]).toBe(row === sent?.rows[at]));
        [sent, read] = [{ rows, frame }, next];
      }
    };
    fc.assert(fc.property(fc.array(fc.array(fc.constantFrom(...pool), { maxLength: 4 })), check), { seed: 9736 });
  });

  it('are not the only ones to stream: a table that is changed in place is read anew', () => {
    const frame = table({ node: ['a'], status: ['running'] });
    const before = progressInFrames([frame]);
    frame.fields[1].values[0] = 'failure';
    expect(progressInFrames([frame], '', before).nodes[0].status).toBe('failure');
  });

  it('do not pass a run for one node off as that node', () => {
    const run = runDetail('1', { node: 'web9' });
    const progress = progressInFrames([toFrame('nodes', []), toFrame('runs', [run]), toFrame('run', [run])]);
    expect(progress).toMatchObject({ nodes: [], run: { jid: '1' } });
  });

  it('give no header to nodes of several runs, until one is chosen', () => {
    const frames = [
      toFrame('nodes', [nodeRow('a'), nodeRow('b', { run: '2' })]),
      toFrame('runs', [runDetail('2'), runDetail('1')]),
    ];
    expect(progressInFrames(frames).run).toBeUndefined();
    expect(progressInFrames(frames, '2')).toMatchObject({ nodes: [{ node: 'b' }], run: { jid: '2' } });
  });

  it('show a node once when two queries hold it, and twice when two masters do', () => {
    const frames = [toFrame('nodes', [nodeRow('a')]), toFrame('nodes', [nodeRow('a'), nodeRow('a', { master: 'b' })])];
    expect(progressInFrames(frames).nodes.map(({ master }) => master)).toEqual(['salt', 'b']);
  });

  it('point out other runs that run, and one that failed last without reaching a node', () => {
    const runs = [
      runDetail('4', { status: 'failure', startTime: 4000 }),
      runDetail('3', { status: 'running', startTime: 3000 }),
      runDetail('2', { status: 'failure', startTime: 2000 }),
      runDetail('1'),
    ];
    const progress = progressInFrames([toFrame('nodes', [nodeRow('a')]), toFrame('runs', runs)]);
    expect(notableRuns(progress).map(({ jid }) => jid)).toEqual(['4', '3']);
  });
});

describe('other tables', () => {
  it('need only a node and a status, and an unknown status is never fine', () => {
    const { nodes, runs } = progressInFrames([table({ node: ['a', 'b'], status: ['running', 'ok'] })]);
    expect(nodes).toMatchObject([
      { node: 'a', status: 'running', segments: [], statesDone: null },
      { node: 'b', status: 'incomplete' },
    ]);
    expect(runs).toEqual([]);
  });

  it('are refused without them', () => {
    expect(progressInFrames([table({ Time: [1], Value: [2] })])).toBeUndefined();
  });
});

describe('frames of Prometheus', () => {
  const gauge = (refId, values) =>
    table(
      {
        Time: Object.keys(values).map(() => 9000),
        master: Object.keys(values).map(() => 'salt'),
        node: Object.keys(values),
        [`Value #${refId}`]: Object.values(values),
      },
      { refId },
    );
  const info = table(
    {
      Time: [9000, 9000, 9000],
      master: ['salt', 'salt', 'salt'],
      node: ['a', 'b', 'c'],
      orchestration: ['orch.x', 'orch.x', 'orch.x'],
      run: ['7', '7', '7'],
      status: ['running', 'failure', 'waiting'],
      step: ['two', 'one', ''],
      trace_id: ['t', 't', 't'],
      'Value #info': [1, 1, 1],
    },
    { refId: 'info' },
  );
  const frames = [
    gauge('statesDone', { b: 4, a: 0 }),
    gauge('statesPlanned', { a: 5, b: 4 }),
    gauge('stepsDone', { a: 1, b: 2, c: 0 }),
    gauge('stepsPlanned', { a: 3, b: 2, c: 1 }),
    gauge('start', { a: 1.5, b: 2 }),
    { refId: 'end', length: 0, fields: [] },
    info,
  ];

  it('are joined by node, with what is absent left unknown', () => {
    const { nodes, run } = progressInFrames(frames);
    expect(nodes).toMatchObject([
      { node: 'a', step: 'two', statesDone: 0, statesTotal: 5, startTime: 1500, endTime: null, traceId: 't' },
      { node: 'b', status: 'failure', statesDone: 4 },
      { node: 'c', step: null, statesDone: null, statesTotal: null, startTime: null },
    ]);
    expect(run).toMatchObject({ jid: '7', name: 'orch.x', status: 'running', startTime: 1500, endTime: null });
  });

  it('show no step of a failed node as fine', () => {
    expect(progressInFrames(frames).nodes.map(({ segments }) => segments.map(({ status }) => status))).toEqual([
      ['success', 'running', 'waiting'],
      ['failure', 'failure'],
      ['waiting'],
    ]);
  });

  it('are known by metric name under any refId, and a range gives its last samples', () => {
    const series = (labels, times, values) => {
      const frame = table({ Time: times, Value: values }, { refId: 'A' });
      frame.fields[1].labels = { master: 'salt', node: 'a', ...labels };
      return frame;
    };
    const { nodes } = progressInFrames([
      series({ __name__: 'salt_node_info', run: '2', status: 'running' }, [30_000, 45_000], [1, 1]),
      series({ __name__: 'salt_node_info', run: '1', status: 'success' }, [15_000], [1]),
      series({ __name__: 'salt_node_states_done' }, [15_000, 30_000, 45_000], [9, 1, 2]),
      series({ __name__: 'salt_node_end_timestamp_seconds' }, [15_000], [12]),
    ]);
    expect(nodes).toMatchObject([{ run: '2', status: 'running', statesDone: 2, endTime: null }]);
  });

  it('say whether a node was not reached, stopped early, rolled back, late, killed or retried', () => {
    const gauge = (name, node, labels, value = 1) => ({
      length: 1,
      fields: [{ name: 'Value', type: 'number', labels: { __name__: name, node, ...labels }, values: [value] }],
    });
    const node = (name, status, detail) => [
      gauge('salt_node_info', name, { status }),
      gauge('salt_node_detail_info', name, { status, cause: '', late: 'false', ...detail }),
    ];
    const { nodes } = progressInFrames([
      ...node('a', 'skip', { not_reached: 'true' }),
      ...node('b', 'incomplete', { stopped_early: 'true', late: 'true' }),
      ...node('c', 'no_return', { cause: 'killed', rolled_back: 'true' }),
      gauge('salt_node_step_attempts', 'c', {}, 3),
    ]);
    expect(nodes.map((row) => [nodeLabel(row), ...nodeMarks(row)])).toEqual([
      ['Not reached'],
      ['Stopped early', 'late'],
      ['Killed', 'rolled back', '3 attempts'],
    ]);
  });

  it('are empty, not unknown, when no node has run', () => {
    expect(progressInFrames([{ refId: 'info', length: 0, fields: [] }])).toMatchObject({ nodes: [] });
  });

  it('tell an exporter with no runs from one that is not scraped, or not connected', () => {
    const empty = (refId) => ({ refId, length: 0, fields: [] });
    const connected = (value) =>
      table({ master: ['east'], source: ['ipc://bus'], Value: [value] }, { refId: 'connected' });
    const others = [[], [empty('connected')], [connected(1)]];
    expect(others.map((more) => progressInFrames([empty('info'), ...more]).isScraped)).toEqual([
      undefined,
      false,
      true,
    ]);
    expect(stalenessOf(progressInFrames([...frames, connected(1)]), {}, 9000)).toBeUndefined();
    expect(stalenessOf(progressInFrames([...frames, connected(0)]), {}, 9000).cause).toMatch(/not connected.* east\./);
  });

  it('go stale after a minute, but only while a node is under way', () => {
    const progress = progressInFrames(frames);
    expect(stalenessOf(progress, {}, 60_000)).toBeUndefined();
    expect(stalenessOf(progress, {}, 70_000)).toMatchObject({ since: 9000 });
    expect(stalenessOf({ ...progress, nodes: [nodeRow('a')] }, {}, 70_000)).toBeUndefined();
  });
});

it('is stale once a query has gone unanswered for five seconds', () => {
  const progress = progressInFrames([toFrame('nodes', [nodeRow('a')])]);
  expect(stalenessOf(progress, { unansweredSince: 1000 }, 5000)).toBeUndefined();
  expect(stalenessOf(progress, { unansweredSince: 1000 }, 7000)).toMatchObject({ since: 1000 });
});

it('takes the newest failed deployment for the last failure, even when highstates have pushed it out of the list', () => {
  const failed = (run, more) => nodeRow(`node${run}`, { run, status: 'failure', ...more });
  const runs = [runDetail('3', { kind: 'job' })];
  const rest = [failed('3'), failed('4', { dry: true }), nodeRow('fine', { run: '5' })];
  expect(
    lastFailedRun({ runs, nodes: [failed('2', { status: 'skip', notReached: true }), failed('1'), ...rest] }),
  ).toBe('2');
  expect(lastFailedRun({ runs, nodes: rest })).toBe('3');
  expect(lastFailedRun({ runs, nodes: rest.slice(1) })).toBeUndefined();
});
