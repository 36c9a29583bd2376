/** What packages cost, on a made-up fleet. In the streams, no two nodes have the same versions. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { historyReader } from '../support/history/reader.ts';
import { Sql } from '../../exporter/src/history/sql.ts';
import { packPackageJob } from '../../exporter/src/history/write/packed.ts';
import { HistoryWriter } from '../../exporter/src/history/write/writer.ts';
import { plainVerdict } from '../../exporter/src/salt/verdict.ts';
import { prepareForWriting } from '../../exporter/src/store/schema.ts';
import { makeTempDir } from '../lab/processes.ts';
import { fleet, MILLI } from '../support/scene.ts';
import { type Load, withStream } from './loads.ts';
import { measureSaltscope, type Onlooker } from './measure.ts';

let seed = 1;
const random = (count: number): number => (seed = (seed * 48_271) % 2_147_483_647) % count;
const NAMES = Array.from({ length: 800 }, (_, index) => `libpackage${index}-common`);
const VERSIONS = Array.from({ length: 8 }, (_, minor) => `2:1.${minor}.14-1~deb12u2`);
/** One package in twenty has one of three other versions. */
const version = (week: number): string => VERSIONS[week + (random(20) === 0 ? 1 + random(3) : 0)]!;
const installed = (week: number) =>
  Object.fromEntries(NAMES.map((name, index) => [name, version(index < 300 ? week : 0)]));
const upgraded = (week: number) =>
  Object.fromEntries(NAMES.slice(0, 300).map((name) => [name, { old: version(week), new: VERSIONS[week + 1]! }]));

const asState = (changes: unknown) => ({
  'pkg_|-patch_|-patch_|-uptodate': {
    ...{ name: 'patch', changes, result: true, comment: 'Upgrade ran successfully', duration: 900 },
    ...{ start_time: '10:00:00.000000', __sls__: 'patch', __id__: 'patch', __run_num__: 0 },
  },
});

const job =
  (fun: string, returned: () => unknown): Load =>
  (scene, start, flush) => {
    const [jid, minions, arg] = ['20300101100000000000', fleet(10_000), fun === 'state.apply' ? ['patch'] : []];
    scene.fire(start, `salt/job/${jid}/new`, { jid, fun, arg, minions, tgt: '*', tgt_type: 'glob', user: 'root' });
    minions.forEach((id, index) => {
      const data = { cmd: '_return', id, jid, fun, fun_args: arg, retcode: 0, success: true, return: returned() };
      scene.fire(start + (index + 1) * MILLI, `salt/job/${jid}/ret/${id}`, data);
      flush();
    });
  };

/** Once a minute, the store gives back the pages that a burst has used. */
const untilTidied: Onlooker = async (_exporter, isOver) => {
  while (!isOver()) await sleep(500);
  await sleep(70_000);
};

async function costs(): Promise<void> {
  const empty = await measureSaltscope();
  const loads = {
    'pkg.upgrade of 300 packages on 10,000 nodes': job('pkg.upgrade', () => upgraded(0)),
    'The same through pkg.uptodate': job('state.apply', () => asState(upgraded(0))),
    'pkg.list_pkgs of 800 packages on 10,000 nodes': job('pkg.list_pkgs', () => installed(0)),
  };
  for (const [name, load] of Object.entries(loads)) {
    const { cpuSeconds, peakMiB, dataBytes } = await withStream(name, load, (stream) =>
      measureSaltscope(stream, untilTidied),
    );
    console.log(
      `  ${cpuSeconds.toFixed(1)} CPU s, ${peakMiB.toFixed(0)} MiB, ${((dataBytes - empty.dataBytes) / 1e6).toFixed(1)} MB more disk`,
    );
  }
}

/** A month on 20,000 nodes: each week a patch night, and then a listing. `BENCH_KINDS` of the nodes differ. */
function month(): void {
  const path = join(makeTempDir('packages'), 'saltscope.db');
  const sql = Sql.open(path, 'rwc');
  prepareForWriting(sql);
  const writer = new HistoryWriter(sql);
  for (let round = 0; round < 8; round++) {
    const [week, isListing, time] = [round >> 1, round % 2 === 1, Date.UTC(2030, 0, 1, 84 * round)];
    const jid = `j${round}`;
    const place = { jid, run: jid, traceId: jid, orchestrations: [], steps: [] };
    const about = { job: place, master: 'main', live: true, copy: false, acts: true, dry: false };
    const packed = (node: string, index: number) => {
      const list = isListing
        ? NAMES.map((name, position) => ({ name, old: null, new: version(position < 300 ? week + 1 : 0) }))
        : NAMES.slice(0, 300).map((name) => ({ name, old: version(week), new: VERSIONS[week + 1]! }));
      const call = { function: isListing ? 'pkg.list_pkgs' : 'pkg.upgrade', verdict: plainVerdict('done') };
      const contents = { packages: { list, isListing } };
      return packPackageJob({ ...about, ...call, node, time: time * MILLI + index, contents })!;
    };
    const kinds = fleet(Number(process.env.BENCH_KINDS ?? 1000)).map(packed);
    const ofKind = (node: string, index: number) => ({ ...kinds[index % kinds.length]!, node });
    for (let nodes = fleet(20_000).map(ofKind); nodes.length > 0;)
      sql.write(() => writer.addPacked(nodes.splice(0, 1000), new Map(), time));
  }
  console.log(`\nA month on 20,000 nodes, in ${path}: ${(statSync(path).size / 1e6).toFixed(0)} MB`);
  const reader = historyReader(sql);
  const one = { package: [NAMES[150]!] };
  const questions = {
    packages: () => reader.packages({}),
    'packages --package': () => reader.packages(one),
    'packages --node': () => reader.packages({ node: ['node7'] }),
    'changes --package': () => reader.changes(one),
  };
  for (const [name, ask] of Object.entries(questions)) {
    const before = process.cpuUsage();
    ask();
    const { user, system } = process.cpuUsage(before);
    console.log(`  ${name.padEnd(20)} ${((user + system) / 1000).toFixed(0)} ms of CPU`);
  }
}

export const PACKAGE_PARTS = { packages: costs, 'packages-month': month };
