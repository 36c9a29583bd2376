import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OUTCOME_KINDS } from '../../../exporter/src/contract/outcome-kinds.ts';
import { hrefOfName, nameIn, nodeHref, withParameters } from '../../../ui/pages/model/routes.ts';
import { runLinks } from '../../../ui/pages/model/run-links.ts';
import { viewParameters, viewInAddress } from '../../../ui/pages/model/view-address.ts';
import { changedText } from '../../../exporter/src/contract/wording/changes.ts';
import { LAYOUTS, SORT_LABELS } from '../../../ui/progress/view-options.ts';

const BASE = 'http://localhost/ops/';
const text = fc.string({ unit: 'grapheme', minLength: 1 });

test('any view of a run comes back from its address', () => {
  const views = fc.record(
    {
      ...{ layout: fc.constantFrom(...LAYOUTS), search: text, node: text, master: text, state: text },
      kinds: fc.subarray(OUTCOME_KINDS, { minLength: 1 }),
      sort: fc.record({ key: fc.constantFrom(...Object.keys(SORT_LABELS)), reversed: fc.boolean() }),
      zoom: fc.record({ from: fc.integer({ min: -1e6, max: 1e6 }), to: fc.integer({ min: 1e6 + 1 }) }),
      ...{ level: fc.constant('low'), compare: fc.constant(true) },
    },
    { requiredKeys: [] },
  );
  const read = (view) => viewInAddress(new URL(withParameters('runs/1', viewParameters(view)), BASE).searchParams);
  fc.assert(
    fc.property(views, (view) => void expect(read(view)).toEqual(view)),
    { seed: 1 },
  );
});

test("any node's name comes back from its address", () => {
  const read = (name) => nameIn(/\/nodes\/([^/?#]+)$/.exec(new URL(nodeHref(name), BASE).href)[1]);
  fc.assert(
    fc.property(text, (id) => void expect(read(`n${id}`)).toBe(`n${id}`)),
    { seed: 1 },
  );
});

test.each([
  ['20300131093000123456', './runs/20300131093000123456'],
  ['20300131093000123456_4242', './runs/20300131093000123456_4242'],
  ['0af7651916cd43dd8448eb211c80319c', './runs/0af7651916cd43dd8448eb211c80319c'],
  ['last', './runs/last'],
  ['web1.example.com', './nodes/web1.example.com'],
  ['web*', 'runs?node=web%2A'],
])('"Go to" %s leads to %s', (name, href) => expect(hrefOfName(name)).toBe(href));

test('a run links to its changes unless it is dry, and to the other runs of its name', () => {
  const run = { jid: '7', name: 'a*', kind: 'job', startTime: Date.parse('2030-01-31T09:30Z'), dry: false };
  const hrefsOf = (more) => runLinks({ ...run, ...more }).map(({ href }) => decodeURIComponent(href));
  const before = 'changes?from=2030-01-30T09:30Z&to=2030-01-31T09:29:59.999Z';
  expect(hrefsOf({})).toEqual(['changes?run=7', before, 'runs?orchestration=a[*]']);
  expect(hrefsOf({ dry: true, kind: 'orchestration' })).toEqual([before, './orchestrations/a*']);
});

test.each([
  [{ changed: ['diff', 'mode'], values: { mode: '0644' } }, 'diff, mode=0644'],
  [{ changed: ['pid', 'retcode', 'stdout', 'stderr'] }, 'ran a command'],
  [{ changed: ['pid', 'retcode', 'stdout', 'stderr'], values: { retcode: 0 } }, 'ran a command, retcode=0'],
  [{ changed: ['jq'], packages: [{ name: 'jq', old: '', new: '1.7' }] }, 'jq (none) → 1.7'],
])('change %# reads well', (row, wording) => expect(changedText({ packages: [], values: {}, ...row })).toBe(wording));
