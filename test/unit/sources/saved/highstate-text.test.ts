import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SourceError } from '../../../../exporter/src/sources/source.ts';
import { fixture } from '../../../support/cli.ts';
import { expectWellFormed } from '../../../support/expect-traces.ts';
import { replayed } from '../../../support/replayed.ts';

const read = (name) => readFileSync(fixture(`text-output/${name}`), 'utf8');
const modesOf = (stem) => JSON.parse(read(`${stem}.modes.json`));
const OUTPUT_OF_A_COMMAND = 'CANARYplum4471';

/** Each step, node and state by its path, with all that full text output gives of it. */
function outline({ forest }) {
  const pathOf = (span) => {
    if (!span) return '';
    const isNamed = ['step', 'node', 'state'].includes(span.attributes['salt.kind']);
    return pathOf(forest.parent(span)) + (isNamed ? `/${span.attributes['salt.state.id'] ?? span.name}` : '');
  };
  const rows = forest.ofKind('step', 'node', 'state').map((span) => {
    const { 'salt.kind': kind, 'salt.outcome': outcome, 'salt.function': fun } = span.attributes;
    const reason = span.statusMessage?.replace(/\s+/g, ' ');
    return { path: pathOf(span), kind, outcome, fun, reason, micros: kind === 'state' ? span.durationMicros : 0 };
  });
  return rows.sort((a, b) => a.path.localeCompare(b.path));
}

/** What terse lines keep of the outermost states: no reason, and no difference between failed and blocked. */
function coarse(result) {
  const isOrchestration = result.roots[0].attributes['salt.kind'] === 'orchestration';
  const outermost = isOrchestration ? result.forest.children(result.roots[0], 'step') : result.forest.ofKind('state');
  const words = { blocked: 'failed', skipped: 'unchanged' };
  return outermost
    .map(
      ({ attributes: a }) => `${a['salt.node']} ${a['salt.function']} ${words[a['salt.outcome']] ?? a['salt.outcome']}`,
    )
    .sort();
}

const failures = (result) => outline(result).filter(({ outcome }) => outcome === 'failed');

describe.each(['3006', '3008'].flatMap((v) => [`salt-${v}/highstate`, `salt-${v}/orchestration`]))('%s', (stem) => {
  const modes = { printed: read(`${stem}.txt`), ...modesOf(stem) };
  let fromJson;
  const json = () => (fromJson ??= replayed(read(`${stem}.json`)));

  test.each(['printed', 'full', 'full_id', 'full-colour'])('%s text gives what its JSON gives', async (mode) => {
    const text = await replayed(modes[mode]);
    // With no name beside it, the ID of a `cmd` step may be its command line, and is shortened.
    const shortened = (path) =>
      path.replace('/on the master', '/on the [redacted]').replace('/fetch release', '/fetch [redacted]');
    const asPrinted = (row) => ({ ...row, path: shortened(row.path) });
    expect(outline(text)).toEqual(outline(await json()).map((row) => (mode === 'full_id' ? asPrinted(row) : row)));
    expect(text.forest.ofKind('state').length).toBeGreaterThanOrEqual(15);
    expect(text.stderr).toBe('');
  });

  test.each(Object.keys(modes).filter((mode) => mode !== 'not-verbose'))('%s text has every result', async (mode) => {
    const text = await replayed(modes[mode]);
    expectWellFormed(text.spans);
    expect(text.roots.map(({ status }) => status)).toEqual(['error']);
    expect(coarse(text)).toEqual(coarse(await json()));
    expect(modes.full).toContain(OUTPUT_OF_A_COMMAND);
    expect(JSON.stringify(text)).not.toContain(OUTPUT_OF_A_COMMAND);
  });

  test.each(Object.keys(modes).filter((mode) => /^(mixed|changes|filter|no)/.test(mode)))(
    '%s text has every failure with its reason',
    async (mode) => {
      const keep = ({ path, reason }) => [path, reason];
      expect(failures(await replayed(modes[mode])).map(keep)).toEqual(failures(await json()).map(keep));
    },
  );
});

describe.each(['salt-3006', 'salt-3008'])("the commands' own output on %s", (version) => {
  test('a minion that is down, and one that cannot render, under the jid in the advice', async () => {
    const { nodes, roots, stderr } = await replayed(read(`${version}/minion-down.txt`));
    expect(nodes).toEqual({ web1: 'failure', web2: 'no_return' });
    expect(read(`${version}/minion-down.txt`)).toContain(roots[0].attributes['salt.jid']);
    expect(roots[0].statusMessage).toMatch(/^web1: Rendering SLS .* line 3$/);
    expect(stderr).toBe('');
  });

  test('a batch has a job for each jid that it prints', async () => {
    const text = read(`${version}/batch.txt`);
    const { nodes, roots } = await replayed(text);
    expect(nodes).toEqual({ web1: 'success', web2: 'failure' });
    expect(roots.map(({ attributes }) => attributes['salt.jid'])).toEqual([...new Set(text.match(/\d{20}/g))]);
  });

  test('a dry run is marked', async () => {
    const [root] = (await replayed(read(`${version}/dry-run.txt`))).roots;
    expect(root.attributes).toMatchObject({ 'salt.outcome': 'would_change', 'salt.dry_run': true });
  });

  test('an orchestration that does not render is a failure', async () => {
    const [root] = (await replayed(read(`${version}/unrenderable.txt`))).roots;
    expect(root.attributes['error.type']).toBe('render_error');
  });
});

const { full, mixed, terse, 'full-colour': coloured, 'not-verbose': notVerbose } = modesOf('salt-3008/highstate');
const orchestration = modesOf('salt-3008/orchestration');
const eachLine = (prefix) => (text) =>
  text
    .split('\n')
    .map((line, at) => prefix(at) + line)
    .join('\n');

describe.each([
  ['full text', full],
  ['terse text', terse],
  ["an orchestration's mixed text", orchestration.mixed],
  ['indented JSON', JSON.stringify(JSON.parse(read('salt-3008/highstate.json')), null, 4)],
])('%s', (_, text) => {
  test.each([
    ['CRLF', (each) => each.replaceAll('\n', '\r\n')],
    ['an indent that the first line lost', (each) => each.replace(/\n/g, '\n    ')],
    ['no spaces at the ends of lines', (each) => each.replace(/ +$/gm, '')],
    ['no-break spaces', (each) => each.replace(/^ +/gm, (indent) => '\u00a0'.repeat(indent.length))],
    ["a CI log's times", eachLine((at) => `2026-03-11T14:00:${10 + (at % 50)}.${at}Z `)],
    ["Packer's label", eachLine(() => '    amazon-ebs.shop: ')],
    ["grep's file and line", eachLine((at) => `deploy.log:${at + 1}:`)],
    ['the quoting of a mail', (each) => eachLine(() => '> ')(each).replace(/ +$/gm, '')],
    ['a ticket around it', (each) => `It failed again:\n\`\`\`\n${each}\n\`\`\`\nNotes:\n    see above\n`],
    ["Salt's log inside it", (each) => each.split('\n').toSpliced(4, 0, '[WARNING ] slow: {"a": 1}').join('\n')],
  ])('with %s gives the same', async (_name, vary) => {
    expect(outline(await replayed(vary(text)))).toEqual(outline(await replayed(text)));
  });
});

test.each(['', '^[', '#033'])('colours whose escape became "%s" are removed', async (escape) => {
  expect(outline(await replayed(coloured.replaceAll('\x1b', escape)))).toEqual(outline(await replayed(full)));
});

describe('text that leaves states out', () => {
  const web2 = mixed.slice(mixed.indexOf('web2:')).replace(/(Total run time.*\n)[\s\S]*/, '$1');

  test('counts them by its summary', async () => {
    const { forest } = await replayed(notVerbose);
    const totals = forest.ofKind('node').map(({ name, attributes }) => `${name} ${attributes['salt.states.total']}`);
    expect(totals.sort()).toEqual(['web1 6', 'web2 9']);
  });

  test('is a failure if its summary counts one', async () => {
    const { nodes } = await replayed(web2.slice(0, web2.indexOf('----------')) + web2.slice(web2.indexOf('\nSummary')));
    expect(nodes).toEqual({ web2: 'failure' });
  });

  test("gives a pasted state's failure, and takes the node from the summary if there is one", async () => {
    const state = web2.slice(web2.indexOf('ID: open port'));
    const { roots } = await replayed(state);
    expect(roots[0].statusMessage).toMatch(/^web2: open port: port 8080 is in use/);
    expect((await replayed(state.slice(0, state.indexOf('Summary')))).nodes).toEqual({ unknown: 'failure' });
  });

  test.each([
    ['a minion', web2],
    ['an orchestration', orchestration.mixed],
    ["an orchestration's terse text", orchestration.terse],
  ])('is never a success for %s that failed, wherever it is cut off', async (_, text) => {
    const lines = text.split('\n');
    for (let kept = 4; kept < Math.min(lines.length, 60); kept++) {
      const { roots } = await replayed(lines.slice(0, kept).join('\n'));
      expect(
        roots.map(({ status }) => status),
        `${kept} lines`,
      ).toEqual(['error']);
    }
  });

  test('does not give the states of the next minion to one that is cut off', async () => {
    const { nodes } = await replayed(`web0:\n${web2.split('\n').slice(1, 3).join('\n')}\n${web2}`);
    expect(nodes).toEqual({ web0: 'incomplete', web2: 'failure' });
  });
});

test.each([full, orchestration.full, orchestration.mixed])('text with no indentation is refused (%#)', async (text) => {
  await expect(replayed(text.replace(/^ +/gm, ''))).rejects.toThrow('without its indentation');
});

test("with lines dropped, text is read or refused, and a command's output stays out", async () => {
  const samples = fc.constantFrom(full, mixed, orchestration.mixed);
  const cuts = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 8 })), { maxLength: 6 });
  const property = fc.asyncProperty(samples, cuts, async (text, places) => {
    const lines = places.reduce((kept, [at, count]) => kept.toSpliced(at % kept.length, count), text.split('\n'));
    const result = await replayed(lines.join('\n')).catch((error) => expect(error).toBeInstanceOf(SourceError));
    expect(JSON.stringify(result ?? '')).not.toContain(OUTPUT_OF_A_COMMAND);
  });
  await fc.assert(property, { seed: 7, numRuns: 150 });
}, 60_000);
