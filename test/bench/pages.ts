/**
 * How long each of the exporter's pages takes on the data of `pages-load.ts`, from a link's click until all of it is drawn.
 * With BENCH_FOLDER the data is kept there for the next run, and BENCH_PAGES is a regular expression for their names.
 */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from 'playwright-core';
import { type Exporter, startExporter } from '../../demo/exporter.ts';
import type { Answers } from '../../exporter/src/contract/types.ts';
import { READER_IDLE_MILLIS } from '../../exporter/src/store/threads.ts';
import { startChromium } from '../lab/chromium.ts';
import { startPlayedBus } from '../lab/played-bus.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { quantile } from './figures.ts';
import { busEvents, DAYS, NAMES, writeHighstates } from './pages-load.ts';
import { fail, withStore } from './stores.ts';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const PATIENT = { timeoutMillis: 1_200_000 };
const MILLIS_OF_TICK = 10;

/**
 * Goes to an address, and resolves to the time until a frame was drawn with nothing left to load. It is text, because tsx
 * adds calls of its own to a function that it compiles.
 */
const untilDrawn = (path: string, selector: string): string => `new Promise((resolve, reject) => {
  const began = performance.now();
  new MutationObserver(() => {
    const main = document.querySelector('main');
    const failure = main.querySelector('[role=alert]') ?? main.textContent.match(/could not be loaded.*/);
    if (failure && !main.textContent.includes('no such page')) reject(new Error(failure.textContent ?? failure[0]));
    if (!main.querySelector(${JSON.stringify(selector)}) || /Loading [a-z]/.test(main.textContent)) return;
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
  }).observe(document.body, { subtree: true, childList: true });
  history.pushState(null, '', ${JSON.stringify(path)});
})`;

const cpuMillisOf = (pid: number): number => {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ').slice(11, 13).map(Number);
  return (user! + system!) * MILLIS_OF_TICK;
};

/** Each round has a new tab, which remembers no answer. The CPU times are the exporter's and those of the tab's process. */
async function measure(browser: Browser, exporter: Exporter, path: string, selector: string): Promise<number[]> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(`${exporter.url}/nowhere`);
  await page.getByRole('alert').waitFor();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable');
  const cpu = async (): Promise<[number, number]> => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return [cpuMillisOf(exporter.pid), 1000 * metrics.find(({ name }) => name === 'ProcessTime')!.value];
  };
  const before = await cpu();
  const millis = await page.evaluate<number>(untilDrawn(path, selector));
  const after = await cpu();
  await page.close();
  return [millis, after[0] - before[0], after[1] - before[1]];
}

const dataDir = process.env.BENCH_FOLDER ?? makeTempDir('pages');
console.log(`\nThe pages: ${NAMES.length} nodes, ${DAYS} days, ${NAMES.length * DAYS} highstates of 200 states`);
await withStore(dataDir, (store, kept) => writeHighstates(store, dataDir, kept));

const bus = await startPlayedBus();
const exporter = await startExporter({
  ...{ source: `${bus.sourceUrl}#salt`, dataDir, otlpEndpoint: '', args: ['--retention', '60d'] },
  env: { OTEL_TRACES_EXPORTER: 'none' },
});
const ask = async <Q extends keyof Answers>(question: Q, query = ''): Promise<Answers[Q]> =>
  (await fetch(`${exporter.url}/api/v1/${question}?${query}`)).json() as Promise<Answers[Q]>;
const everywhere = async () => (await ask('runs', 'orchestration=everywhere&result=failure')).runs[0];
if (!(await everywhere())) for (const events of busEvents(Date.now())) bus.publish(events);
await waitFor('the last job to end', everywhere, PATIENT);
const largest = async () => (await ask('problems', 'sls=everywhere')).problems.find(({ compared }) => compared);
await waitFor('its problem', largest, PATIENT);
const { nodeCount } = await ask('fleet', 'limit=1');
if (nodeCount !== NAMES.length) fail(`the fleet has ${nodeCount} nodes`);
// The exporter still weighs suspects and tidies up.
for (let before = -Infinity; cpuMillisOf(exporter.pid) - before > 500; await sleep(5000))
  before = cpuMillisOf(exporter.pid);

const state = '/state?sls=base.part0&state=base.part0-state-7';
const run = `/runs/${(await everywhere())!.jid}`;
const [rows, chart] = ['tbody tr', 'canvas'];
const PAGES: Record<string, [path: string, selector: string]> = {
  Overview: ['/', chart],
  'Overview of the month': ['/?from=30d', chart],
  Problems: ['/problems', rows],
  'A problem on 2,000 nodes': [`/problems/${(await largest())!.id}`, chart],
  Fleet: ['/fleet', '[aria-roledescription=map] > div'],
  'A node': [`/nodes/${NAMES[10]}`, 'ol > li'],
  Jobs: ['/jobs', rows],
  'A run on 20,000 nodes': [run, '[data-node]'],
  'Its timeline': [`${run}?layout=timeline`, '[data-node]'],
  'An orchestration': ['/orchestrations/orch.deploy', chart],
  Changes: ['/changes', rows],
  Packages: ['/packages', rows],
  'A package': ['/packages?package=openssl', rows],
  Drift: ['/drift', rows],
  'States of a week': ['/states?from=7d', rows],
  'States of the month': ['/states', rows],
  'A state over a week': [`${state}&from=7d`, chart],
  'A state over the month': [state, chart],
};

const browser = await startChromium();
console.log(
  `  Chromium ${browser.version()} without a GPU. Milliseconds: the first time after a pause, and the median of ${ROUNDS}.`,
);
console.log(`  ${''.padEnd(26)}${['Drawn', 'Exporter CPU', 'Tab CPU'].map((title) => title.padStart(14)).join('')}`);
for (const [name, [path, selector]] of Object.entries(PAGES)) {
  if (!new RegExp(process.env.BENCH_PAGES ?? '').test(name)) continue;
  // The first visitor after a pause also waits for the reading threads to start.
  await sleep(READER_IDLE_MILLIS + 1000);
  const rounds: number[][] = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push(await measure(browser, exporter, path, selector));
  const figures = [0, 1, 2].map((at) => rounds.map((each) => Math.round(each[at]!)));
  const texts = figures.map((all) => `${all[0]} / ${quantile(all, 0.5)}`.padStart(14));
  console.log(`  ${name.padEnd(26)}${texts.join('')}`);
}
await Promise.all([browser.close(), exporter.stop(), bus.stop()]);
