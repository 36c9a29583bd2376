// Measures the built panel in Chromium, fed by the built exporter: from the bus to the screen, and at 10,000 nodes.
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, Page } from 'playwright-core';
import { FleetRun } from '../../grafana-plugin/test/fleet.ts';
import { rebuild } from '../../grafana-plugin/test/panel-page.ts';
import { startStage } from '../../grafana-plugin/test/stage.ts';
import { DEFAULT_POLL_MILLIS } from '../../grafana-plugin/shared/query.ts';
import { startChromium } from '../lab/chromium.ts';

const UPDATES = 30;
const SCROLL_FRAMES = 300;
const SCROLL_PIXELS_A_FRAME = 40;

// The two functions that run in the page are text, because tsx adds calls of its own to any that it compiles.

/** Resolves once a frame with the node as failed has been drawn: to the time, and how long ago its data arrived. */
const untilShown = (node: string): string => `new Promise((resolve) => {
  performance.clearResourceTimings();
  const observer = new MutationObserver(() => {
    if (!document.querySelector('[data-node="${node}"][data-status=failure]')) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => {
      const answer = performance.getEntriesByType('resource')
        .findLast(({ name, responseStatus }) => name.includes('/v1/nodes') && responseStatus < 300);
      resolve({ time: Date.now(), updateMillis: performance.now() - answer.responseEnd });
    }));
  });
  observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  window.watching = '${node}';
})`;

/** Scrolls down and up, and resolves to the length of each frame. */
const SCROLL = `new Promise((resolve) => {
  const list = document.querySelector('[role=grid]');
  const lengths = [];
  let last, direction = 1;
  const frame = (now) => {
    if (last) lengths.push(now - last);
    last = now;
    if (list.scrollTop + list.clientHeight >= list.scrollHeight - 1) direction = -1;
    if (list.scrollTop <= 0) direction = 1;
    list.scrollTop += direction * ${SCROLL_PIXELS_A_FRAME};
    if (lengths.length < ${SCROLL_FRAMES}) return requestAnimationFrame(frame);
    list.scrollTop = 0;
    resolve(lengths);
  };
  requestAnimationFrame(frame);
})`;

function spread(values: number[]): string {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share: number): number => Math.round(sorted[Math.ceil(share * sorted.length) - 1] ?? NaN);
  return `median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, worst ${at(1)} ms`;
}

async function measureUpdate(page: Page, node: string, publish: () => void) {
  const shown = page.evaluate<{ time: number; updateMillis: number }>(untilShown(node));
  await page.waitForFunction(`window.watching === '${node}'`);
  const published = Date.now();
  publish();
  const { time, updateMillis } = await shown;
  return { latencyMillis: time - published, updateMillis };
}

async function measure(browser: Browser, nodeCount: number, layout: 'Rows' | 'Grid'): Promise<void> {
  const stage = await startStage(browser, {});
  const { bus } = stage;
  const run = new FleetRun(nodeCount);
  bus.publish([run.start('orch.deploy'), ...run.step('prepare', 'app.prepare')]);
  bus.publish(run.nodes.map((node) => run.answer(node)));
  bus.publish(run.step('deploy', 'app.install'));
  bus.publish(run.nodes.map((node) => run.progress(node, 0)));

  const { page, panel } = await stage.open();
  await panel.getByRole('button', { name: `${nodeCount} Running` }).waitFor({ timeout: 120_000 });
  await panel.getByRole('radio', { name: layout }).click();

  const samples = [];
  // From the last name back, so that each failure sorts to the top and moves every other node.
  for (const [index, node] of run.nodes.slice(-UPDATES).reverse().entries()) {
    // The events are spread evenly over the pause between polls.
    await sleep((index / UPDATES) * DEFAULT_POLL_MILLIS);
    samples.push(await measureUpdate(page, node, () => bus.publish([run.answer(node, 'Port 8080 is in use')])));
  }
  console.log(`${nodeCount} nodes as ${layout.toLowerCase()}`);
  console.log(`  Event to screen: ${spread(samples.map(({ latencyMillis }) => latencyMillis))}`);
  console.log(`  Update:          ${spread(samples.map(({ updateMillis }) => updateMillis))}`);
  if (nodeCount > 1000) console.log(`  Scrolled frame:  ${spread(await page.evaluate<number[]>(SCROLL))}`);
  await stage.stop();
}

await rebuild(['13.2']);
const browser = await startChromium();
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Chromium ${browser.version()} without a GPU`);
await measure(browser, 100, 'Rows');
await measure(browser, 10_000, 'Rows');
await measure(browser, 10_000, 'Grid');
await browser.close();
