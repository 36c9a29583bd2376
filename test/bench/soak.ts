/** An hour of all that a busy master does, with scrapes and questions beside it, to see whether memory levels off. */
import { setTimeout as sleep } from 'node:timers/promises';
import { fleet, MILLI, SECOND } from '../support/scene.ts';
import { quantile } from './figures.ts';
import { type Load, withStream } from './loads.ts';
import { measureSaltscope, type Onlooker } from './measure.ts';

const SECONDS = 60 * Number(process.env.BENCH_MINUTES ?? 60);
const ROUND_SECONDS = 10;
const PER_ROUND = { runs: 28, highstates: 20, events: 20, pinged: 300 };
const NODES = fleet(1000);
const SCRAPE_SECONDS = 15;
/** One is asked with each scrape, as by a dashboard that is left open. */
const QUESTIONS = ['runs', 'nodes', 'changes', 'problems', 'fleet', 'jobs'];

/** Each run has a token of its own, and one in fifty fails. */
const busyMaster: Load = (scene, start, flush) => {
  const nodeAt = (index: number): string => NODES[index % NODES.length]!;
  for (let round = 0; round < SECONDS / ROUND_SECONDS; round++) {
    const each = (count: number, act: (index: number, at: number) => void): void => {
      for (let index = 0; index < count; index++)
        act(round * count + index, start + round * ROUND_SECONDS * SECOND + index * 150 * MILLI);
    };
    each(PER_ROUND.runs, (index, at) => {
      const node = nodeAt(index);
      const steps = Array.from({ length: 10 }, (_, step) => ({
        ...{ id: `step ${step}`, sls: `part${step}`, nodes: [node], target: node, progress: true },
        failsOn: step === 9 && index % 50 === 0 ? [node] : [],
      }));
      scene.run(at, { sls: 'orch.deploy', steps, viaApi: index % 2 === 0, pillar: { node, token: `t0ken-${at}` } });
    });
    each(PER_ROUND.highstates, (index, at) => scene.scheduled(at, nodeAt(index), 100));
    each(PER_ROUND.events, (index, at) => scene.fire(at, `app/deployed/${index}`, { index }));
    each(1, (_, at) => scene.job(at, { nodes: NODES.slice(0, PER_ROUND.pinged), target: '*' }));
    flush();
  }
};

const watch: Onlooker = async ({ url, cost }, isOver) => {
  const sizes: number[] = [];
  for (; !isOver(); await sleep(SCRAPE_SECONDS * 1000)) {
    for (const path of ['metrics', `api/v1/${QUESTIONS[sizes.length % QUESTIONS.length]}`]) {
      const response = await fetch(`${url}/${path}`);
      const text = await response.text();
      if (!response.ok) console.log(`  /${path} gave ${response.status}: ${text}`);
    }
    sizes.push(cost().nowMiB);
  }
  const tenth = (index: number): number[] =>
    sizes.slice((sizes.length * index) / 10, Math.ceil((sizes.length * (index + 1)) / 10));
  const medians = Array.from({ length: 10 }, (_, index) => quantile(tenth(index), 0.5).toFixed(0));
  console.log(`  Resident MiB in each tenth of the time: ${medians.join(' ')}`);
};

export const soak = (): Promise<void> =>
  withStream(`A busy master for ${SECONDS / 60} minutes`, busyMaster, async (stream) => {
    const { cpuSeconds, peakMiB } = await measureSaltscope({ ...stream, seconds: SECONDS }, watch);
    console.log(`  ${(cpuSeconds / SECONDS).toFixed(2)} of a core, ${peakMiB.toFixed(0)} MiB at most`);
  });
