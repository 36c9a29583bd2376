import { createHash } from 'node:crypto';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { GRAFANA_VERSIONS } from '../../demo/preview/bundle.ts';
import { FleetRun } from '../grafana/fleet.ts';
import { startStage } from '../grafana/stage.ts';
import { startChromium } from '../lab/chromium.ts';
import { startCollector } from '../lab/collector.ts';
import { recording } from '../lab/played-bus.ts';

const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 100 });
const textOf = (locator) => eventually(() => locator.innerText());
const jidOf = (events) => events[0].data.jid;
const previous = recording('demo/previous', undefined, Date.now() - 600_000);
const deploy = recording('demo/deploy');
let browser;

beforeAll(async () => {
  browser = await startChromium();
});
afterAll(() => browser?.close());

describe.each(GRAFANA_VERSIONS)("on Grafana %s's packages, the demo deployment", (grafanaVersion) => {
  let stage;
  beforeAll(async () => {
    const collector = await startCollector();
    const env = { ...collector.env, OTEL_TRACES_EXPORTER: 'otlp' };
    stage = await startStage(browser, { grafanaVersion, env, events: [...previous, ...deploy] });
    return () => stage.stop().finally(() => collector.stop());
  });
  afterEach(() => expect(stage.errors()).toEqual([]));

  it('has a header, findings, a timeline, nested steps, and nodes to search, filter and sort', async () => {
    const opened = await stage.show();
    const { page, panel } = opened;
    await textOf(panel.locator('header')).toMatch(/shop\.deploy\s+Failed[^]*by root[^]*release=2\.14\.0/);
    await textOf(panel.getByRole('region', { name: 'Findings' })).toMatch(/2 nodes failed[^]*roll back: succeeded/);

    await panel.getByRole('radio', { name: 'Timeline' }).click();
    await opened.node('web03').getByText('Straggler').hover();
    await textOf(page.getByRole('tooltip')).toContain('Batch 2');
    await panel.getByRole('radio', { name: 'Rows' }).click();

    const nested = panel.getByRole('list', { name: 'Steps of migrate database' });
    expect(await nested.count()).toBe(0);
    await panel.getByRole('button', { name: 'Done migrate database' }).click();
    await textOf(nested).toMatch(/migrate primary[^]*catch up replica/);

    await eventually(async () => (await opened.order()).slice(0, 3)).toEqual(['web06', 'web07', 'web01']);
    await panel.getByRole('button', { name: '2 Failed' }).click();
    await eventually(() => opened.order()).toEqual(['web06', 'web07']);
    await panel.getByRole('textbox', { name: 'Search nodes' }).fill('db');
    await panel.getByRole('button', { name: 'Clear search and filters' }).click();
    await panel.getByRole('textbox', { name: 'Search nodes' }).fill('db2');
    await eventually(() => opened.order()).toEqual(['db2']);
    await panel.getByRole('textbox', { name: 'Search nodes' }).fill('');
    await panel.getByRole('button', { name: 'Sort' }).click();
    await page.getByRole('menuitem', { name: 'By name' }).click();
    await eventually(async () => (await opened.order())[0]).toBe('cache1');
    await panel.getByRole('button', { name: 'Node', exact: true }).click();
    await eventually(async () => (await opened.order())[0]).toBe('web08');
  });

  it('opens a node from the keyboard, with its reason and its events at both levels, wide and narrow', async () => {
    const opened = await stage.show('theme=light');
    const { page, panel } = opened;
    const [list, pane] = [panel.getByRole('grid'), panel.getByRole('complementary', { name: 'Node web07' })];
    await panel.getByRole('button', { name: '2 Failed' }).waitFor();
    await list.press('ArrowDown');
    await list.press('Enter');
    await textOf(pane.locator('pre')).toContain('check health endpoint');
    const kinds = () =>
      pane.locator('[data-kind]').evaluateAll((items) => [...new Set(items.map((item) => item.dataset.kind))].sort());
    await eventually(kinds).toEqual(['step']);
    await pane.getByRole('radio', { name: 'Low-level' }).click();
    await eventually(kinds).toEqual(['job', 'state']);

    await page.setViewportSize({ width: 400, height: 700 });
    await list.waitFor({ state: 'hidden' });
    await page.keyboard.press('Escape');
    await pane.waitFor({ state: 'detached' });
    await eventually(() => list.evaluate((element) => element === document.activeElement)).toBe(true);
    expect(await list.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);

    await panel.getByRole('textbox', { name: 'Search nodes' }).fill('cache1');
    await opened.node('cache1').click();
    await panel.getByRole('radio', { name: 'High-level' }).click();
    await textOf(panel.locator('[data-kind=event]')).toContain('shop/cache/warmed');
  });

  it('links the run, a step and a node to the trace, by URL or in Explore', async () => {
    const opened = await stage.show('view=edit', { width: 1800, height: 1000 });
    const { page, panel } = opened;
    const traceId = createHash('sha256').update(jidOf(deploy)).digest('hex').slice(0, 32);
    const href = (of) =>
      eventually(() =>
        panel
          .getByRole('link', { name: `Trace of ${of}` })
          .first()
          .getAttribute('href'),
      );
    const toSpan = new RegExp(`^/jaeger/trace/${traceId}\\?uiFind=[0-9a-f]{16}$`);
    await href('the run').toBe(`/jaeger/trace/${traceId}?uiFind=`);
    await panel.getByRole('button', { name: 'Failed deploy web tier' }).click();
    await href('deploy web tier').toMatch(toSpan);
    await opened.node('web06').click();
    await href('web06').toMatch(toSpan);

    await page.locator('#traceUrl').fill('javascript:void({traceId})');
    await href('web06').toBe('about:blank');
    await page.locator('#traceUrl').fill('');
    await page.locator('#traceDatasource').click();
    await page.getByText('Tempo', { exact: true }).last().click();
    await href('web06').toMatch(new RegExp(`^/explore\\?.*tempo.*${traceId}.*spanId`));
  });

  it("shows the chosen run, through the dashboard's variable or without one", async () => {
    const { page, panel } = await stage.show('view=edit', { width: 1800, height: 1000 });
    const choose = async (name) => {
      await panel.getByRole('combobox', { name: 'Run to show' }).click();
      await page.getByRole('option', { name }).click();
    };
    await choose('release=2.13.4');
    await textOf(panel.locator('header')).toMatch(/Done[^]*release=2\.13\.4/);
    expect(page.url()).toContain(`var-run=${jidOf(previous)}`);

    await page.locator('#runVariable').fill('');
    await choose('Latest on each node');
    await textOf(panel.locator('header')).toContain('release=2.14.0');
    expect(page.url()).toContain(`var-run=${jidOf(previous)}`);

    const pasted = await stage.show(`var-run=%20${jidOf(previous)}%20`);
    await textOf(pasted.panel.locator('header')).toContain('release=2.13.4');
    await eventually(() => pasted.order()).toHaveLength(12);

    const inside = deploy.find(({ data }) => data.fun === 'state.sls').data.jid;
    await pasted.navigate(`var-run=${inside}`);
    await textOf(pasted.panel.locator('header')).toContain(jidOf(deploy));
    await eventually(() => pasted.order()).toHaveLength(12);
  });

  it("takes filters from the query editor, and shows the exporter's error for a bad one", async () => {
    const opened = await stage.show('view=edit', { width: 1800, height: 1000 });
    const add = async (filter, value) => {
      await opened.page.getByRole('region', { name: 'Query' }).getByRole('textbox', { name: filter }).fill(value);
      await opened.page.keyboard.press('Enter');
    };
    await add('Node', 'lb1');
    await eventually(() => opened.order()).toEqual(['lb1']);
    await add('Result', 'broken');
    await textOf(opened.panel.getByRole('alert')).toMatch(/HTTP 400.*result/);
  });

  it('fills variables and annotations', async () => {
    const { page } = await stage.show('view=datasource');
    const variable = page.getByRole('region', { name: 'Variable' });
    const choices = () => eventually(() => variable.getByRole('listitem').allInnerTexts());
    await choices().toEqual(['Latest on each node', ...Array(2).fill(expect.stringMatching(/^shop\.deploy, 20/))]);
    await variable.getByRole('radio', { name: 'Nodes' }).click();
    await choices().toHaveLength(12);
    await variable.getByRole('radio', { name: 'Orchestrations' }).click();
    await choices().toEqual(['shop.deploy']);
    await textOf(page.getByRole('region', { name: 'Annotations' })).toMatch(
      /shop\.deploy: Failed[^]*shop\.deploy: Done/,
    );
  });
});

describe('the panel', () => {
  async function staged(options = {}) {
    const stage = await startStage(browser, options);
    onTestFinished(async () => {
      await stage.stop();
      expect(stage.errors()).toEqual([]);
    });
    return stage;
  }

  it('goes from empty to live to stale, and recovers by itself', async () => {
    const stage = await staged();
    const opened = await stage.open();
    const { panel } = opened;
    await textOf(panel).toContain('No runs yet');
    stage.bus.publish(recording('salt-3006/api-concurrent'));
    await textOf(panel.locator('header')).toMatch(/Latest on each node[^]*2 nodes in 2 runs/);
    const done = { web1: 'success', web2: 'success' };
    await eventually(() => opened.statuses()).toEqual(done);

    await stage.exporter.stop();
    await textOf(panel.getByRole('alert')).toMatch(/^As of \d\d:\d\d:\d\d\. Grafana cannot reach the exporter/);
    expect(await opened.statuses()).toEqual(done);
    await textOf((await stage.open()).panel).toContain('Progress could not be loaded');

    await stage.restartExporter();
    await panel.getByRole('alert').waitFor({ state: 'detached' });
    await stage.bus.stop();
    await textOf(panel.getByRole('alert')).toContain('not connected to the Salt master');
  });

  it('moves by step without state_events, invents no share of a step, and says how to get more', async () => {
    const isLate = ({ data }) => data.name === 'deploy canary';
    const events = recording('demo/deploy', isLate).filter(({ tag }) => !/\/prog\/|^salt\/state_result/.test(tag));
    const sent = events.findIndex(({ data }) => data.tgt === 'web01' && data.fun) + 1;
    const stage = await staged({ events: [...previous, ...events.slice(0, sent)] });
    const opened = await stage.open();
    await textOf(opened.panel.getByRole('note')).toContain('state_events: True');
    expect(await opened.node('web01').innerText()).not.toMatch(/\d\/\d|%/);
    expect(await opened.node('web01').locator('[data-segment=running][data-counted=false]').count()).toBe(1);
    await textOf(opened.panel.locator('header')).toMatch(/about .* left|past its expected end/);
    expect(await opened.panel.getByRole('button', { name: 'Expected switch traffic' }).count()).toBe(1);
  });

  it('shows a large fleet as cells, of which only those in view are in the document', async () => {
    const run = new FleetRun(5000);
    const events = [run.start('orch.fleet'), ...run.step('deploy', 'app'), run.answer('web4000.dc1', 'Disk is full')];
    const opened = await (await staged({ events })).open('', { width: 900, height: 600 });
    await eventually(async () => (await opened.order())[0]).toBe('web4000.dc1');
    expect(await opened.panel.getByRole('gridcell').count()).toBeLessThan(100);
    await opened.node('web4000.dc1').hover();
    await textOf(opened.page.getByRole('tooltip')).toContain('Disk is full');
    const { x, y, width, height } = await opened.node('web4000.dc1').boundingBox();
    await opened.page.mouse.move(x + 7.5 * width, y + height / 2);
    await textOf(opened.page.getByRole('tooltip')).toContain('web7.dc1');
    await opened.page.mouse.click(x + 9.5 * width, y + height / 2);
    await opened.panel.getByRole('complementary', { name: 'Node web9.dc3' }).waitFor();
    await opened.page.keyboard.press('Escape');
    await opened.panel.getByRole('grid').press('End');
    await opened.panel.getByRole('grid').press('Enter');
    await opened.panel.getByRole('complementary', { name: 'Node web5000.dc2' }).waitFor();

    await opened.page.keyboard.press('Escape');
    await opened.panel.getByRole('radio', { name: 'Timeline' }).click();
    const overview = opened.panel.getByRole('img', { name: /^The bars of all nodes/ });
    await overview.locator('[data-shape=icon][data-look=failure]').waitFor();
    expect(await opened.panel.getByRole('row').count()).toBeLessThan(40);
  });
});
