import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, it } from 'vitest';
import { findingAttributes } from '../../../exporter/src/traces/findings.ts';
import { NO_FINDINGS } from '../../grafana/rows.ts';

it('bundles for a browser with nothing but the wording', async () => {
  const entryPoints = [fileURLToPath(new URL('../../../exporter/src/contract/wording/outcomes.ts', import.meta.url))];
  const { metafile } = await build({ entryPoints, bundle: true, platform: 'browser', write: false, metafile: true });
  expect(Object.keys(metafile.inputs).filter((path) => !/contract\/(wording\/|outcome-kinds)/.test(path))).toEqual([]);
});

it('keeps the released text of the span attributes', () => {
  const at = { within: ['outer'], step: 'deploy', state: 'start' };
  const failure = { ...at, reason: 'port in use', result: 'failure', tolerated: false, count: 1, nodes: ['web1'] };
  const states = [{ state: 'start', seconds: 70 }];
  expect(
    findingAttributes({
      ...NO_FINDINGS,
      failures: [failure, { ...failure, tolerated: true, count: 1200 }],
      criticalSteps: [{ step: 'deploy', seconds: 90, node: 'web1', nodes: 2, states, waitedSeconds: 80 }],
      stragglers: [{ ...at, node: 'web1', seconds: 90, peerSeconds: 10 }],
      differences: [
        { ...at, kind: 'new_failure', seconds: null, usualSeconds: null },
        { ...at, kind: 'slower', seconds: 70, usualSeconds: 0.25 },
      ],
    }),
  ).toEqual({
    'salt.failures': [
      'web1: outer › deploy › start: port in use',
      'tolerated: 1200 nodes: outer › deploy › start: port in use',
    ],
    'salt.critical_steps': ['deploy: 90.0 s, longest on web1, 70.0 s in start, others waited 80.0 s'],
    'salt.stragglers': ['web1: outer › deploy › start: 90.0 s, peers 10.0 s'],
    'salt.differences': [
      'new failure: outer › deploy › start',
      'slower: outer › deploy › start: 70.0 s, usually 0.3 s',
    ],
  });
});
