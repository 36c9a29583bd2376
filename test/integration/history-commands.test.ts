import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { formatFrame } from '../../exporter/src/salt/frames.ts';
import { recording } from '../lab/played-bus.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { cli, fixture } from '../support/cli.ts';
import { startRunning } from '../support/running.ts';
import { stateJob } from '../support/state-job.ts';

const HOUR = 3_600_000;
const LISTS = { runs: 'runs', changes: 'changes', drift: 'drift', states: 'states', compare: 'differences' };
const HOSTILE = { node: '=cmd|calc', id: '@SUM(1)\x1b[31m\x9b2J\u202e', comment: ' +1,"2"\nnext\x07' };

const busOf = (events) => Buffer.concat(events.map(formatFrame));
const jidOf = (events) => events[0].data.jid;
const json = async (args, input = undefined) => JSON.parse((await cli([...args, '-o', 'json'], {}, input)).stdout);
const pick = (rows, ...fields) => rows.map((row) => fields.map((field) => row[field]).join(' '));

describe('with two upgrades, scheduled highstates, a dry run and a package update', () => {
  const now = Date.now();
  const good = recording('incidents/upgrade-succeeds', undefined, now - 30 * HOUR);
  const stopped = recording('incidents/upgrade-stops-at-n2', undefined, now - 20 * HOUR);
  const highstates = recording('incidents/scheduled-highstates', undefined, now - 3 * HOUR);
  const dry = recording('incidents/dry-run', undefined, now - 2 * HOUR);
  const update = stateJob(now - HOUR, 'web1', 'tls', 'pkg.latest', {
    changes: { openssl: { old: '3.0.1', new: '3.0.2' } },
  });
  const all = [good, stopped, highstates, dry, update];
  const path = join(makeTempDir('history'), 'all.bus');
  let running, url;
  beforeAll(async () => {
    writeFileSync(path, busOf(all.flat()));
    running = await startRunning();
    url = ['--url', running.exporter.url];
    for (const events of all) await running.feed(events).then(running.closed);
  });
  afterAll(() => running?.stop());

  test('an empty list says which node or run is not known', async () => {
    const notesOf = async (route) => (await running.json(route)).notes.map(({ code, text }) => `${code}: ${text}`);
    const unknown = (filter, value) =>
      `unknown_name: The filter "${filter}" is "${value}", which matches no known ${filter}.`;
    expect(await notesOf('drift?node=wbe1&node=wbe*&node=web1')).toEqual([
      unknown('node', 'wbe1'),
      unknown('node', 'wbe*'),
    ]);
    expect(await notesOf('jobs?run=123')).toEqual([unknown('run', '123')]);
    expect(await notesOf(`changes?node=we?1&run=${jidOf(good)}`)).toEqual([]);
    expect(await notesOf('changes?node=wbe1&node=web1')).toEqual([]);
    for (const where of [url, [path]]) {
      expect(await cli(['problems', '--node', 'user', ...where])).toMatchObject({
        stdout: 'No problems.\n',
        stderr: 'The filter --node is "user", which matches no known node.\n',
      });
    }
  });

  test.each([
    [['runs'], 'runs', 'RunsAnswer'],
    [['changes'], 'changes', 'ChangesAnswer'],
    [['drift'], 'drift', 'DriftAnswer'],
    [['states', '--sort', 'FAILURES'], 'states?sort=failures', 'StatesAnswer'],
    [['compare', jidOf(good), jidOf(stopped)], `compare?a=${jidOf(good)}&b=${jidOf(stopped)}`, 'CompareAnswer'],
  ])("%j prints the route's answer, and a recording gives the same rows", async (args, route, schema) => {
    const [answer, printed, saved] = await Promise.all([
      running.json(route),
      json([...args, ...url]),
      json([...args, path]),
    ]);
    const rows = answer[LISTS[args[0]]];
    expect(rows.length).toBeGreaterThan(1);
    expect(printed).toEqual(answer);
    expect(saved[LISTS[args[0]]]).toEqual(rows.map((row) => (row.master ? { ...row, master: 'saved' } : row)));
    const ajv = new Ajv2020({ strict: false }).addSchema(await running.json('openapi.json'), 'api');
    expect(ajv.validate(`api#/components/schemas/${schema}`, answer), ajv.errorsText()).toBe(true);
  });

  test.each([
    [['changes', '--package', 'open*'], ['node', 'state'], ['web1 tls']],
    [['changes', '--since', '90m'], ['node', 'function'], ['web1 pkg.latest']],
    [['changes', '--function', 'pkg.*', '--until', '90m'], ['node'], []],
    [['changes', '--function', 'pkg.*', '--user', 'nobody'], ['node'], []],
    [
      ['drift', '--sls', 'common'],
      ['node', 'state', 'kind'],
      ['n3 ntp failing', 'n1 motd pending'],
    ],
    [['drift', '--kind', 'Pending'], ['node', 'state'], ['n1 motd']],
    [['states', '--state', 'ntp'], ['nodes', 'results', 'failures'], ['1 5 5']],
    [['states', '--state', 'motd', '--node', 'n1', '--node', '?2'], ['nodes', 'results', 'changes'], ['2 10 2']],
    [['states', '--state', 'ntp', '--orchestration', 'orch.upgrade'], ['nodes'], []],
    [['runs', '--node', 'n3', '--result', 'failure', '--limit', '2'], ['onlyNode'], ['n3', 'n3']],
    [['runs', '--master', 'west'], ['jid'], []],
  ])('%j', async (args, fields, wanted) => {
    expect(pick((await json([...args, ...url]))[LISTS[args[0]]], ...fields)).toEqual(wanted);
  });

  test('compare finds the last good run, with the path first or last', async () => {
    const args = ['last-success', 'last', '--orchestration', 'orch.upgrade'];
    const answers = [
      [...args, ...url],
      [...args, path],
      [path, ...args],
    ].map((each) => json(['compare', ...each]));
    for (const { a, b, differences } of await Promise.all(answers)) {
      expect([a.jid, b.jid]).toEqual([jidOf(good), jidOf(stopped)]);
      expect(pick(differences, 'difference', 'state', 'nodes')).toContain('newly_failing start kubelet n2');
    }
  });

  test("the last good highstate is the same node's", async () => {
    const { a, b } = await running.json('compare?a=last-success&b=last&node=n2&orchestration=highstate');
    expect([a.onlyNode, b.onlyNode, a.startTime < b.startTime, b.dry]).toEqual(['n2', 'n2', true, false]);
  });

  test.each(['runs?', 'changes?', 'drift?', 'states?', `compare?a=${jidOf(good)}&b=${jidOf(stopped)}&`])(
    'the pages of /%s add up to the whole answer',
    async (route) => {
      const list = LISTS[route.split('?')[0]];
      const rows = [];
      for (let cursor = ''; cursor !== null;) {
        const page = await running.json(`${route}limit=2&cursor=${cursor}`);
        rows.push(...page[list]);
        cursor = page.next;
      }
      expect(rows).toEqual((await running.json(`${route}limit=10000`))[list]);
    },
  );

  test('a table says that more rows follow, and its cursor leads to them', async () => {
    const lines = async (...args) => {
      const { stdout, stderr } = await cli(['runs', ...args, ...url]);
      return { jids: stdout.match(/\d{20}/g), cursor: /^More rows follow.* (--cursor=\S+)$/m.exec(stderr)[1] };
    };
    const [first, both] = await Promise.all([lines('--limit', '2'), lines('--limit', '4')]);
    expect([...first.jids, ...(await lines('--limit', '2', first.cursor)).jids]).toEqual(both.jids);
  });

  test.each(['runs', 'changes', 'states'])('%s says when its window reaches past what is kept', async (command) => {
    const [past, within] = await Promise.all(
      ['7d', '25h'].map((since) => cli([command, '--since', since, '--limit', '999', '-o', 'csv', ...url])),
    );
    expect([past.stderr, within.stderr]).toEqual([expect.stringContaining('reaches past what is kept'), '']);
  });

  test('tables fit a terminal, keep their ids whole, and name the columns that they leave out', async () => {
    const [narrow, piped] = await Promise.all([cli(['runs', ...url], { COLUMNS: '80' }), cli(['runs', ...url])]);
    expect(Math.max(...narrow.stdout.split('\n').map(({ length }) => length))).toBeLessThanOrEqual(80);
    expect(narrow.stdout.match(/\d{20}/g)).toEqual(piped.stdout.match(/\d{20}/g));
    expect([narrow.stderr, piped.stderr]).toEqual([expect.stringMatching(/^Too narrow for .*REASON/), '']);
    expect(piped.stdout).toContain("If we weren't testing, this would be a failure!");
  });

  test('a package update shows its versions', async () => {
    const args = ['changes', '--package', 'openssl', ...url];
    const [table, csv] = await Promise.all([cli(args), cli([...args, '-o', 'csv'])]);
    expect(table.stdout).toMatch(/web1 +base +tls +pkg.latest +openssl 3.0.1 → 3.0.2/);
    expect(csv.stdout.split('\n')).toEqual([
      'time,node,run,jid,user,traceId,result,sls,state,function,name,changed,packages,values,reason,master',
      expect.stringMatching(
        /^\d{4}-.*Z,web1,\d{20},\d{20},root,\w{32},success,base,tls,pkg.latest,tls,openssl,openssl 3.0.1 -> 3.0.2,,,salt$/,
      ),
      '',
    ]);
  });

  test.each([
    [['states', '--sort', 'speed'], 2, /--sort is "speed": use totalSeconds, medianSeconds/],
    [['states', '--sort', 'node'], 2, /--sort is "node": use/],
    [['changes', '--since', 'yesterday'], 2, /--since.*'yesterday'.*2030-01-31T09:30Z, or 2h/],
    [['changes', '--since', '12'], 2, /--since.*'12'.*2h/],
    [['changes', '--since', '1h', '--until', '2h'], 2, /--since is later than --until/],
    [['changes', '--limit', '10001'], 2, /--limit has to be a whole number from 1 to 10000/],
    [['changes', '--cursor', 'x'], 2, /--cursor is not valid: use the "next" of an answer to changes/],
    [['changes', path, '--cursor', 'x'], 2, /--cursor is not valid/],
    [['changes', '--host', 'n1'], 2, /unknown option '--host'[^]*--node, .*--package/],
    [['drift', '--kind', 'job'], 2, /failing, recurring, pending/],
    [['runs', '--metadata', 'release'], 2, /--metadata is "release", and has to be key=value/],
    [['compare', '123', 'last'], 1, /no run "123": it was not seen, or is no longer kept/],
    [['compare', '123', 'last', path], 1, /all.bus, there is no run "123"/],
    [['compare', 'last-success', jidOf(good)], 1, /no successful run of "orch.upgrade" from before/],
    [['compare', jidOf(good), jidOf(stopped), '--user', 'root'], 2, /--user chooses the run that "last" means/],
    [['compare', path, 'last'], 2, /two ids, two ids and a path, or two paths/],
    [['changes', 'nowhere.bus'], 1, /there is no file or folder nowhere.bus/],
  ])('%j is an error that names the cause', async (args, code, message) => {
    expect(await cli([...args, ...url])).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
  });

  test.each([
    ['changes?host=n1', 400, /no parameter "host": use node, orchestration, .*package, name, from, to, limit, cursor$/],
    ['states?sort=speed', 400, /"sort" is "speed": use totalSeconds/],
    ['drift?from=soon', 400, /"from" is "soon": use a time/],
    ['drift?cursor=x', 400, /"cursor" is not valid/],
    ['compare?a=last', 400, /"b" is missing: give a jid/],
    ['compare?a=1&b=last', 404, /no run "1"/],
  ])('/%s is a %d that names the cause', async (route, status, message) => {
    const response = await running.get(`/api/v1/${route}`);
    expect([response.status, await response.json()]).toEqual([
      status,
      { error: expect.stringMatching(message), code: expect.any(String) },
    ]);
  });

  test('a filter value stays text', async () => {
    for (const name of ['node', 'sls', 'state', 'function', 'package', 'user', 'master', 'orchestration']) {
      for (const value of ["' OR '1'='1", '%', 'n1\0']) {
        const query = `${name}=${encodeURIComponent(value)}`;
        expect([query, (await running.json(`changes?${query}`)).changes]).toEqual([query, []]);
      }
    }
  });

  test('a state run is in history as soon as it has been read', async () => {
    await running.feed(stateJob(Date.now(), 'db1', 'tune', 'sysctl.present', { changes: { swappiness: 1 } }));
    expect(pick((await running.json('changes?node=db1')).changes, 'state', 'changed')).toEqual(['tune swappiness']);
    await waitFor('its run', async () => (await running.json('runs?node=db1')).runs.length === 1);
  });
});

test('text from Salt stays text in a terminal and in a spreadsheet', async () => {
  const result = { result: false, comment: HOSTILE.comment, changes: { '-2+3': 1 } };
  const input = busOf(stateJob(Date.now(), HOSTILE.node, HOSTILE.id, 'file.managed', result));
  for (const command of ['runs', 'changes', 'drift', 'states']) {
    const outputs = await Promise.all(
      ['table', 'json', 'csv'].map((format) => cli([command, '-', '-o', format], {}, input)),
    );
    for (const { stdout } of outputs) {
      expect(stdout).toContain('@SUM(1)');
      expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }
    const [, row, ...rest] = outputs[2].stdout.split('\n');
    expect([rest, /(?:^|,)"?\s*[=+\-@]/.exec(row)]).toEqual([[''], null]);
  }
  expect((await json(['drift', '-'], input)).drift).toMatchObject([
    { node: HOSTILE.node, state: expect.stringContaining('@SUM(1)') },
  ]);
});

test.each(['job-cache', 'salt-3008/job-cache'])('%s gives answers with no exporter', async (name) => {
  const cache = fixture(`saved-forms/${name}`);
  const [{ runs }, explained, { states }, { changes }] = await Promise.all([
    json(['runs', cache]),
    json(['explain', cache]),
    json(['states', cache, '--limit', '10000']),
    json(['changes', cache, '--limit', '10000']),
  ]);
  const isRun = ({ kind, name }) => kind === 'orchestration' || runs.some((run) => run.name === name);
  expect(pick(runs, 'jid', 'status').sort()).toEqual(pick(explained.runs.filter(isRun), 'jid', 'status').sort());
  expect(changes.length).toBeGreaterThan(0);
  expect(states.reduce((sum, state) => sum + state.changes, 0)).toBe(changes.length);
  expect(pick(runs, 'jid')).toEqual(expect.arrayContaining(pick(changes, 'run')));
});

test('the same runs in a recording and in the job cache count once', async () => {
  const [bus, cache] = [fixture('saved-forms/events.bus'), fixture('saved-forms/job-cache')];
  const results = async (...paths) => pick((await json(['states', ...paths])).states, 'sls', 'state', 'results').sort();
  const [once, twice] = await Promise.all([results(cache), results(cache, bus)]);
  expect(once.length).toBeGreaterThan(0);
  expect(twice).toEqual(once);
});

test('pasted text names its states as Salt does', async () => {
  const { drift } = await json(['drift', fixture('pasted-output/default-highstate-text.txt')]);
  expect(pick(drift, 'node', 'state', 'name')).toEqual(['app2 shop service shopd']);
});

test('compare takes two saved runs', async () => {
  const paths = ['previous', 'deploy'].map((name) => fixture(`recordings/demo/${name}.bus`));
  const { stdout } = await cli(['compare', ...paths, '--state', 'check health*']);
  expect(stdout).toMatch(/^A .*success +shop.deploy\nB .*failure +shop.deploy\n/);
  expect(stdout).toMatch(/newly failing +deploy web tier +shop.web +check health endpoint .* web06, web07 .*503/);
});

test('the database driver is loaded only to read saved history', async () => {
  const dir = makeTempDir('modules');
  const script = `process.on('exit', () => require('fs').writeFileSync(process.env.LIST, Object.keys(require.cache).join()))`;
  writeFileSync(join(dir, 'list.cjs'), script);
  const bus = fixture('recordings/incidents/dry-run.bus');
  const loads = async (...args) => {
    const LIST = join(dir, args[0]);
    await cli(args, { NODE_OPTIONS: `--require ${dir}/list.cjs`, LIST });
    return readFileSync(LIST, 'utf8').includes('libsql');
  };
  const loaded = [loads('replay', bus), loads('changes', '--limit', '0'), loads('drift', bus)];
  expect(await Promise.all(loaded)).toEqual([false, false, true]);
});
