import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { deploymentAt, historyBefore } from '../../demo/deployments.ts';
import { axeViolations } from '../grafana/axe.ts';
import { FleetRun } from '../grafana/fleet.ts';
import { eventually, startPages } from '../support/pages.ts';

// One exporter with a token, behind a proxy with a prefix, and one tab. So every test also tests those.

const TOKEN = 'p@ss word!';
const deploy = deploymentAt('failing', Date.now() - 600_000);
const { jid } = deploy[0].data;
let pages, bus, proxy, tab, page, main, firstViewBytes;

const textOf = (locator) => eventually(() => locator.innerText());
const address = () => eventually(() => tab.address);
const column = (title) => eventually(() => tab.column(title));
const link = (name) => page.getByRole('link', { name, exact: true }).first();
const button = (name) => page.getByRole('button', { name, exact: true });
const radio = (name) => page.getByRole('radio', { name, exact: true });
const field = (name) => page.getByRole('textbox', { name, exact: true });

async function enter(input, text) {
  await input.fill(text);
  await input.press('Enter');
}

async function signIn(token = TOKEN) {
  await enter(page.getByLabel('Token'), token);
}

beforeAll(async () => {
  pages = await startPages({ env: { SALTSCOPE_TOKEN: TOKEN } });
  ({ bus, proxy, tab, page, main } = pages);
  await tab.load('');
  await signIn();
  await main.getByText('No runs yet').waitFor();
  firstViewBytes = proxy.bytes;
});
afterEach(() => pages.reset());
afterAll(() => pages?.stop());

describe('a new exporter', () => {
  it('takes under 1.5 MB to sign in and show the first view', () => {
    expect(firstViewBytes).toBeGreaterThan(100_000);
    expect(firstViewBytes).toBeLessThan(1_500_000);
  });

  it('says on each page what will show there', async () => {
    const empty = {
      Changes: 'No changes yet',
      Drift: 'No drift is known',
      States: 'No states yet',
    };
    for (const [name, text] of Object.entries(empty)) {
      await link(name).click();
      await textOf(main).toContain(text);
    }
    await tab.go('/nodes');
    await textOf(main).toContain('No run has reached a node yet');
  });
});

describe('with a week of history', () => {
  beforeAll(async () => {
    bus.publish([...historyBefore(Date.now()), ...deploy]);
    const { get } = pages;
    const isRead = async () =>
      (await get('drift')).drift.length === 8 && (await get('runs?result=running')).runs.length === 0;
    await vi.waitUntil(isRead, { timeout: 60_000, interval: 200 });
  });

  it("keeps a list's filters and page in the address, and Back undoes each", async () => {
    await tab.go('/runs');
    await radio('Orchestrations').click();
    await column('Result').toEqual(['Failed', 'Done']);
    await radio('Done').click();
    await enter(field('Node'), 'web*, db1');
    await address().toBe('/runs?kind=orchestration&result=success&node=web*&node=db1');
    await enter(field('Run name'), 'nothing');
    await link('Clear the filters').click();
    await textOf(main).toContain('50 rows, and more on the next page');
    const firstPage = await tab.column('Run');
    await button('Next').click();
    await address().toMatch(/^\/runs\?cursor=/);
    await eventually(async () => (await tab.column('Run')).filter((run) => !firstPage.includes(run))).toHaveLength(50);

    await page.goBack();
    await column('Run').toEqual(firstPage);
    for (let steps = 0; steps < 4; steps++) await page.goBack();
    await address().toBe('/runs?kind=orchestration');
    await column('Result').toEqual(['Failed', 'Done']);
    expect(await field('Node').inputValue()).toBe('');
  });

  it("keeps a run's view in the address, so that a pasted link shows the same", async () => {
    await tab.go('/runs/last');
    await address().toBe(`/runs/${jid}`);
    await textOf(main).toMatch(/Failed\s+web06, web07[^]*libvips 8\.15 is required/);
    await button('2 Failed').click();
    await radio('Timeline').click();
    await button('Zoom in').click();
    await field('Search nodes').pressSequentially('07');
    await eventually(() => tab.nodes()).toEqual(['web07']);
    await main.locator('[data-node]').getByText('web07').click();
    await address().toMatch(/\?status=failed&layout=timeline&zoom=\d+\.\.\d+&search=07&node=web07&level=low$/);
    const zoom = () => main.getByRole('group', { name: /^Zoom/ }).getAttribute('aria-label');
    const zoomed = await zoom();

    await page.reload();
    await textOf(main.getByLabel('Node web07')).toContain('download release');
    await eventually(() => tab.nodes()).toEqual(['web07']);
    await eventually(zoom).toBe(zoomed);
    for (let steps = 0; steps < 4; steps++) await page.goBack();
    await address().toBe(`/runs/${jid}?status=failed`);
    await eventually(() => tab.nodes()).toEqual(['web06', 'web07']);

    await button('Compare with the last good run').click();
    await address().toContain('compare=true');
    await textOf(main.getByRole('region', { name: /^Comparison/ })).toMatch(
      /Newly failing[^]*check health endpoint[^]*Slower[^]*download release/,
    );
  });

  it('leads from a run to what changed, and from there to a node, its drift and its states', async () => {
    await tab.go(`/runs/${jid}`);
    await link('Changes of this run').click();
    await eventually(async () => new Set(await tab.column('Run'))).toEqual(new Set([`${jid}\nby root`]));
    await page.goBack();
    await link('Changes in the day before').click();
    await enter(field('State ID'), 'sshd*');
    await column('Node').toEqual(['db2']);

    await tab.go('/changes?package=openssl&node=db1');
    await column('Changed').toEqual(['openssl 3.0.15 → 3.0.17']);
    await link('db1').click();
    await textOf(main.getByRole('region', { name: 'Out of line now' })).toMatch(/Failing\s+backup volume[^]*timed out/);
    // The deployment failed, but not on this node.
    await textOf(main.getByRole('region', { name: 'Timeline' })).toMatch(/shop\.primary\s+Done[^]*highstate\s+Failed/);
    await link('Its states').click();
    await link('Failures').click();
    await address().toBe('/states?node=db1&from=7d&sort=failures');
    await eventually(async () => (await tab.column('Failures')).slice(0, 2).map(Number)).toEqual([5, 0]);
  });

  it("takes times in the reader's zone, and puts UTC in the address", async () => {
    await tab.go('/changes?from=2030-01-31T09:30Z');
    await eventually(() => page.getByLabel('From').inputValue()).toBe('2030-01-31T15:00');
    await enter(page.getByLabel('To', { exact: true }), '2030-01-31T16:00');
    await address().toBe('/changes?from=2030-01-31T09:30Z&to=2030-01-31T10:30:59.999Z');
    await button('UTC+05:30').click();
    await eventually(() => page.getByLabel('From').inputValue()).toBe('2030-01-31T09:30');
  });

  it('can be used by keyboard alone', async () => {
    const { keyboard } = page;
    await tab.go('/drift?node=web06');
    await tab.tabTo(page.getByRole('combobox', { name: 'Time' }));
    await keyboard.type('Last hour');
    await page.getByRole('option', { name: 'Last hour' }).waitFor();
    await keyboard.press('Enter');
    await address().toBe('/drift?node=web06&from=1h');
    await tab.tabTo(link(jid));
    await keyboard.press('Enter');
    await main.getByLabel('Node web06').waitFor();
    await tab.tabTo(button('Close'));
    await keyboard.press('Escape');
    await address().toBe(`/runs/${jid}?level=low`);
    await tab.tabTo(main.getByRole('grid'));
    for (const key of ['End', 'Enter']) await keyboard.press(key);
    await address().toBe(`/runs/${jid}?level=low&node=db2`);
    await tab.tabTo(link('Its health and timeline'));
    await keyboard.press('Enter');
    await eventually(() => page.title()).toBe('db2 · Saltscope');
    expect(await main.evaluate((element) => element === document.activeElement)).toBe(true);
  });

  // Each page in both themes and at both widths, in half of the combinations.
  it.each([
    [`/runs/${jid}?node=web07`, 'restore previous release'],
    [`/runs/${jid}?layout=timeline`, 'Critical path'],
    [`/runs/${jid}?compare=true`, 'check health endpoint'],
    ['/nodes?layout=grid', 'web07'],
    ['/changes?package=openssl', 'web01'],
    ['/drift', 'Recurring'],
    ['/states?sls=base.*', 'chrony'],
  ])('%s passes axe, dark and wide, and light at 400 px', async (path, text) => {
    await tab.go(path);
    await textOf(main).toMatch(new RegExp(text, 'i'));
    await pages.expectAccessible();
  });

  it('says what is wrong with an address', async () => {
    const wrong = {
      '/runs/20200101000000000000': 'Run not found',
      '/nodes/web': 'Nothing is known of this node',
      '/nodes/web%2': 'There is no such page',
      '/changes?from=yesterdayish': /"from"[^]*Clear the filters/,
      '/drift?kind=sideways': /"kind"[^]*failing[^]*Clear the filters/,
      '/?cursor=cut': /cursor[^]*Clear the filters/i,
      [`/runs/${jid}?layout=pie&zoom=9..1&sort=__proto__&utm_source=chat`]: 'web07',
    };
    for (const [path, text] of Object.entries(wrong)) {
      await tab.go(path);
      await textOf(main).toMatch(text);
    }
  });

  it('follows a live run, in which text from Salt stays text', async () => {
    const markup = '<img src=x onerror=alert(1)>';
    const run = new FleetRun(2);
    const node = (run.nodes[0] = `a/b?c#d&%41 ${markup}`);
    await tab.go('/?result=running');
    await textOf(main).toContain('Nothing matches these filters');
    // The target `*` would say that the demo's nodes have lost their keys.
    const step = run
      .step(`step${markup}`, 'app')
      .map(({ tag, data }) => ({ tag, data: { ...data, tgt: 'G@role:app', tgt_type: 'compound' } }));
    bus.publish([run.start(`orch${markup}`), ...step]);
    await main
      .getByRole('region', { name: 'Running now' })
      .getByRole('link', { name: `orch${markup}` })
      .click();
    await radio('Timeline').click();
    await button('2 Running').waitFor();
    bus.publish([run.answer(node, `</script>${markup}`)]);
    await button('1 Failed').waitFor();
    await textOf(main).toContain(`</script>${markup}`);

    await enter(field('Go to a jid or node'), 'web2*');
    await address().toBe('/runs?node=web2*');
    await tab.go('/drift?state=check *');
    await link(node).click();
    proxy.stripsPrefix = false;
    onTestFinished(() => void (proxy.stripsPrefix = true));
    await page.reload();
    await textOf(main.getByRole('heading', { level: 1 })).toBe(node);
    await textOf(main.getByRole('region', { name: 'Timeline' })).toContain(`</script>${markup}`);
    expect(await main.locator('img').count()).toBe(0);
  });

  it('runs no script that got into the page', async () => {
    await page.evaluate(() => document.body.insertAdjacentHTML('beforeend', '<i onclick="alert(1)"></i>'));
    await page.locator('body > i').dispatchEvent('click');
    await eventually(() => tab.faults).toEqual([expect.stringContaining('Content Security Policy')]);
    tab.faults.length = 0;
  });

  it('shows that it is loading, why it failed, and recovers', async () => {
    const held = [];
    proxy.intercept = (_request, response) => held.push(response);
    await tab.go('/drift?node=cache1');
    await textOf(main).toContain('Loading drift');
    proxy.intercept = (_request, response) => response.writeHead(502).end('Bad Gateway');
    for (const response of held) proxy.intercept(null, response);
    await textOf(main.getByRole('alert')).toMatch(/could not be loaded\s+The exporter cannot be reached/);

    // The proxy's own sign-in, as a form or as a 401, is not the exporter's.
    for (const [status, node] of Object.entries({ 200: 'db1', 401: 'lb1' })) {
      proxy.intercept = (_request, response) => response.writeHead(Number(status)).end('<h1>Sign in</h1>');
      await tab.go(`/drift?node=${node}`);
      await textOf(main.getByRole('alert')).toContain('A proxy responded in place of the exporter');
    }
    proxy.intercept = undefined;
    await column('Kind').toEqual(['Pending']);
  });

  it('keeps what it has, under a warning, while the browser is offline', async () => {
    await tab.go('/nodes');
    await eventually(() => tab.nodes()).toContain('web07');
    await page.context().setOffline(true);
    await textOf(main.getByRole('alert')).toMatch(/^As of \d\d:\d\d:\d\d\. The exporter cannot be reached/);
    expect(await tab.nodes()).toContain('web07');
    await page.context().setOffline(false);
    await main.getByRole('alert').waitFor({ state: 'detached' });
  });

  it('signs out, and after signing in shows the page that was asked for', async () => {
    const [cookie, ...others] = await page.context().cookies();
    expect([cookie, ...others]).toMatchObject([{ path: '/ops/salt', httpOnly: true, sameSite: 'Strict' }]);
    expect(decodeURIComponent((await page.evaluate(() => JSON.stringify(localStorage))) + cookie.value)).not.toContain(
      TOKEN,
    );
    await tab.go('/drift?kind=recurring');
    await button('Sign out').click();
    await signIn('wrong');
    await textOf(main.getByRole('alert')).toBe('The token is wrong.');
    expect(await page.context().cookies()).toEqual([]);
    expect(await axeViolations(page)).toEqual([]);
    await signIn(` Bearer ${TOKEN} `);
    await column('Node').toEqual(['cache1']);
  });

  it('warns when the exporter does not read the master', async () => {
    await bus.stop();
    await tab.go('/drift');
    await textOf(main.getByRole('alert')).toMatch(/May be out of date\. The exporter is not connected to the Salt/);
  });
});
