import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { deploymentAt, historyBefore } from '../../demo/deployments.ts';
import { startCollector } from '../lab/collector.ts';
import { eventually, startPages } from '../support/pages.ts';
import { HOUR_MILLIS, scheduledHour } from '../support/scheduled-fleet.ts';

// The demo's week and its two deployments. Before those, 60 more nodes ran a scheduled highstate, and one of them failed.

const now = Date.now();
const hour = (Math.floor(now / HOUR_MILLIS) - 200) * HOUR_MILLIS;
const deploy = deploymentAt('failing', now - 600_000);
const { jid } = deploy[0].data;
const CHRONY = '/state?sls=base.time&state=chrony';
let collector, pages, tab, page, main;

const textOf = (locator) => eventually(() => locator.innerText());
const address = () => eventually(() => tab.address);
const region = (name) => main.getByRole('region', { name, exact: true });
const link = (name, within = main) => within.getByRole('link', { name, exact: true }).first();
const cells = (table, title) =>
  eventually(() => main.getByRole('table', { name: table }).locator(`td[data-title="${title}"]`).allInnerTexts());
const press = async (...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};

async function download(name) {
  const [file] = await Promise.all([page.waitForEvent('download'), main.getByRole('button', { name }).click()]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), 'utf8') };
}

beforeAll(async () => {
  collector = await startCollector();
  const env = { ...collector.env, OTEL_TRACES_EXPORTER: 'otlp' };
  pages = await startPages({ args: ['--trace-url', 'https://traces.example.com/t/{traceId}'], env });
  ({ tab, page, main } = pages);
  await tab.load('/');
});
afterEach(() => pages.reset());
afterAll(async () => {
  await pages?.stop();
  await collector?.stop();
});

describe('a new exporter', () => {
  it.each([
    ['/', /None so far[^]*Nothing is running[^]*No node is known yet[^]*No runs yet/],
    ['/problems', 'No problems'],
    ['/problems/none', 'Problem not found'],
    ['/fleet', 'No nodes yet'],
    ['/jobs', 'No jobs yet'],
    ['/packages', 'No packages yet'],
    [CHRONY, 'No result of this state is kept'],
    ['/state', 'This address names no state'],
    ['/orchestrations/shop.deploy', 'No run of this orchestration is kept'],
  ])('says at %s what will show there', async (path, text) => {
    await tab.go(path);
    await textOf(main).toMatch(text);
  });

  it("shows an import's progress once, above whatever page is open", async () => {
    const notes = [{ code: 'importing', text: 'Importing: 300 of 1,500 jobs read.' }];
    pages.proxy.intercept = async ({ url }, response) => {
      const body = { ...(await pages.get(url.split('/api/v1/')[1])), notes };
      response.writeHead(200, { 'Content-Type': 'application/json', 'Saltscope-Api-Revision': '1000' });
      response.end(JSON.stringify(body));
    };
    for (const path of ['/?from=1h', '/nodes/web1']) {
      await tab.go(path);
      await eventually(() => main.getByRole('note').allInnerTexts()).toEqual([notes[0].text]);
    }
    pages.proxy.intercept = undefined;
    await main.getByRole('note').waitFor({ state: 'detached' });
  });
});

describe('with a week of history', () => {
  let problem;

  beforeAll(async () => {
    pages.bus.publish([
      ...scheduledHour(60, hour, (index) => ({ fails: index === 7 })),
      ...historyBefore(now),
      ...deploy,
    ]);
    const isRead = async () =>
      (await pages.get('fleet')).healthCounts.down === 1 &&
      (await pages.get(`runs/${jid}`)).endTime &&
      (await pages.get('problems?status=open')).problems.length === 5;
    await vi.waitUntil(isRead, { timeout: 90_000, interval: 300 });
    [problem] = (await pages.get('problems?state=nginx')).problems;
    await tab.load('/');
  });

  it('leads with what needs attention', async () => {
    await textOf(region('Open problems')).toMatch(/nginx[^]*libgd3[^]*check health endpoint[^]*backup volume/);
    await textOf(region('Fleet')).toMatch(/1\s+Down\s+7\s+Failing/);
    await textOf(region('Activity')).toMatch(/\d+ runs, \d+ failed\s+\d+ changes\s+\d+ failed states/);
    await link('1 Down').click();
    await cells('Nodes', 'Node').toEqual(['mail1']);
  });

  it('sets the window with a drag in the chart, or with the keyboard', async () => {
    const windowOf = () => ['from', 'to'].map((name) => Date.parse(new URL(page.url()).searchParams.get(name)));
    await tab.go('/');
    const chart = region('Activity').getByRole('application');
    await chart.scrollIntoViewIfNeeded();
    const { width } = await chart.boundingBox();
    await chart.dragTo(chart, { sourcePosition: { x: 5, y: 50 }, targetPosition: { x: width * 0.14, y: 50 } });
    await address().toContain('from=');
    const [from, to] = windowOf();
    expect(to + 1 - from).toBe(4 * HOUR_MILLIS);
    await cells('Runs', 'By').toHaveLength((await pages.get(`runs?from=${from}&to=${to}`)).runs.length);

    await page.goBack();
    await main.locator('[aria-busy=false]', { has: page.getByRole('application') }).waitFor();
    await tab.tabTo(chart);
    await press('End', 'Shift+ArrowLeft', 'Enter');
    await eventually(() => windowOf()[1] + 1 - windowOf()[0]).toBe(2 * HOUR_MILLIS);
  });

  it("folds a schedule's runs into one row for the hour, which opens", async () => {
    await tab.go('/runs?user=schedule:*');
    await cells('Runs', 'Run').toEqual([expect.stringContaining('60 scheduled runs')]);
    await link('1 failed').click();
    await cells('Runs', 'Nodes').toEqual(['app7.dc2']);
  });

  it('shows a problem with its suspect marked in its spread, and its nodes', async () => {
    await tab.go('/problems?status=open');
    await link('nginx').click();
    await textOf(region('Error')).toContain('Job for nginx.service failed');
    await textOf(region('Spread').getByTitle(/libgd3/)).toBe('S1');
    await textOf(region('Suspects')).toMatch(/S1\s+libgd3[^]*3 of 3\s+0 of 6/);
    await eventually(async () => (await region('Nodes').locator('td[data-title=Node]').allInnerTexts()).sort()).toEqual(
      problem.nodes,
    );
    await tab.go('/problems?status=resolved');
    await link('chrony').click();
    await textOf(region('Fixed after')).toContain('No change by Salt is known');
  });

  it('leads from the count of flaky nodes to their names, and keeps the filters', async () => {
    await tab.go('/states?node=web*&from=30d');
    await link('2: list the nodes on which chrony is flaky').click();
    await address().toMatch(/^\/state\?sls=base.time&state=chrony&.*node=web\*&from=30d&sort=flakyNodes$/);
    await cells('Nodes', 'Flaky').toEqual(['Flaky', 'Flaky', ...Array(6).fill('')]);
    await cells('Nodes', 'Node').toEqual(['web02', 'web05', ...Array(6).fill(expect.stringMatching(/^web/))]);
    await tab.tabTo(region('By day').getByRole('application'));
    await press('End', 'ArrowLeft');
    await textOf(region('By day')).toMatch(/Median\s+\d+ ms\s+Longest\s+\d+ ms\s+Failures\s+\d/);

    await tab.go('/state?state=nginx*');
    await textOf(main).toContain('Several states match');
  });

  it("shows an orchestration's failure rate and its steps from run to run", async () => {
    await tab.go('/');
    await link('shop.deploy', region('Orchestrations')).click();
    await textOf(region('Runs over time')).toMatch(/Runs\s+2\s+Failure rate\s+50%/);
    await textOf(region('Steps')).toMatch(/deploy web tier\s+salt.state\s+11.5 s\s+20.6 s\s+20.6 s\s+1 failed/);
    await tab.tabTo(region('Runs over time').getByRole('application'));
    await press('End', 'Enter');
    await address().toBe(`/runs/${jid}`);
  });

  it('maps the fleet, and opens a node from the map by keyboard', async () => {
    await tab.go('/fleet');
    await textOf(main.getByRole('list', { name: 'Nodes by health' })).toMatch(/Down[^]*mail1[^]*Key pending[^]*web09/);
    await tab.tabTo(main.getByRole('application').last());
    await press('Home', 'ArrowRight', 'Enter');
    await address().toBe('/nodes/app2.dc3');
  });

  it('says who ran the patch night, and which nodes it missed', async () => {
    await tab.go('/jobs?function=pkg.upgrade');
    await cells('Jobs', 'By').toEqual(['sudo_ops']);
    await tab.go('/packages');
    await link('curl').click();
    await textOf(main).toMatch(/deb12u7\s+2\s+of 73\s+db2\s+mail1[^]*Unknown\s+60/);
  });

  it("tells a node's story in one timeline, under its health", async () => {
    await tab.go('/nodes/web01');
    await textOf(main).toMatch(/Health\s+Failing[^]*Key\s+Accepted[^]*Last seen/);
    await textOf(main.getByRole('list', { name: 'Timeline' })).toMatch(
      /shop\.restore[^]*the same 6 times[^]*Problem began: nginx[^]*pkg\.upgrade\s+Done · by sudo_ops[^]*libgd3 2.3.3-9 →/,
    );
    await tab.go('/nodes/web09');
    await textOf(main).toMatch(/Key pending[^]*No job that acts has reached it/);
  });

  it('links a run and a node to their trace', async () => {
    const href = `https://traces.example.com/t/${(await pages.get(`runs/${jid}`)).traceId}`;
    const links = () => main.getByRole('link', { name: /^Trace of/ }).evaluateAll((all) => all.map((a) => a.href));
    await tab.go(`/runs/${jid}?node=web07&level=low`);
    await main.getByRole('list', { name: 'Events' }).waitFor();
    await eventually(links).toEqual([href, href]);
    await tab.go('/nodes/web07');
    await eventually(links).toEqual([href]);
  });

  it('downloads all rows of a list as CSV, and a run as its report', async () => {
    await tab.go('/changes?node=cache1&state=tune*');
    const csv = await download('Download all rows as CSV');
    expect([csv.name, csv.text.trim().split('\n').length]).toEqual(['changes.csv', 1 + 168]);
    await tab.go(CHRONY);
    expect((await download('Download all rows as CSV')).text).toMatch(/^.*\bnode\b.*\n[^]*web05/);
    await tab.go(`/runs/${jid}`);
    expect(await download('Download the report as HTML')).toEqual({
      name: `run-${jid}.html`,
      text: expect.stringMatching(/^<!doctype html>[^]*libvips 8\.15 is required/i),
    });
    pages.proxy.intercept = ({ url }, response, pass) =>
      url.includes('report') ? response.writeHead(502).end() : pass();
    await main.getByRole('button', { name: 'Download the report as JUnit' }).click();
    await textOf(main.getByRole('alert')).toMatch(/^Nothing was downloaded\. The exporter cannot be reached/);
  });

  it.each([
    ['/?kind=orchestration', /backup volume[^]*74 nodes[^]*failed states[^]*2 rows/],
    ['/problems', 'chrony'],
    ['/problems/ID', 'S1'],
    ['/fleet?node=*1*', /Nothing is known to be wrong[^]*rows/],
    ['/jobs?user=ops', 'pkg.upgrade'],
    ['/packages?package=curl', 'db2'],
    ['/nodes/db1?from=12h', /Health[^]*Out of line now[^]*Problem began/],
    ['/state?state=nginx', /Open problems[^]*Median[^]*web01/],
    ['/orchestrations/shop.deploy', /Steps[^]*2 rows/],
  ])('%s passes axe, dark and wide, and light at 400 px', async (path, text) => {
    await tab.go(path.replace('ID', problem.id));
    await textOf(main).toMatch(text);
    await pages.expectAccessible();
  });

  it.each(['/?from=5h', '/problems/a', '/fleet?node=a', '/nodes/a', '/state?state=a', '/orchestrations/a'])(
    '%s says that the exporter cannot be reached',
    async (path) => {
      pages.proxy.intercept = (_request, response) => response.writeHead(502).end();
      await tab.go(path);
      await textOf(main).toMatch(/could not be loaded\s+The exporter cannot be reached[^]*Try again/);
    },
  );
});
