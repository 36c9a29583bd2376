import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { decodeBus, type BusEvent } from '../bus.ts';
import { runChecked } from '../processes.ts';
import { SLS_DIR } from '../salt-config.ts';
import type { SaltLab } from '../salt.ts';
import { expectedOf, type Expected } from './expected.ts';
import type { Scenario } from './scenarios.ts';

const RECORDINGS_DIR = fileURLToPath(new URL('../../recordings', import.meta.url));
const QUIET_MILLIS = 500;

/** Overwrites this machine's paths with text of the same length, so that every frame stays as Salt made it. */
async function anonymise(bytes: Buffer, salt: SaltLab): Promise<Buffer> {
  const python = await runChecked(join(salt.binDir, 'python'), ['-c', 'import sys; print(sys.base_prefix)']);
  const standIns: [real: string, standIn: string][] = [
    [dirname(salt.binDir), '/opt/saltstack'],
    [`${python.trim()}/lib`, '/opt/python'],
    [SLS_DIR, '/srv/salt'],
    [salt.dir, '/var/salt'],
    [homedir(), '/home'],
  ];
  let text = bytes.toString('latin1');
  for (const [real, standIn] of standIns) {
    const found = Buffer.from(real).toString('latin1');
    text = text.replaceAll(found, standIn.padEnd(found.length, '_').slice(0, found.length));
  }
  return Buffer.from(text, 'latin1');
}

/** A host name can be too short to overwrite blindly, and no scenario should bring it onto the bus. */
function refuseHostName(path: string, events: BusEvent[]): void {
  const words = (event: BusEvent): string[] => JSON.stringify(event).split(/[^\w.+-]+/);
  const leak = events.find((event) => event.tag !== 'salt/auth' && words(event).includes(hostname()));
  if (leak) throw new Error(`${path} was not written: the event ${leak.tag} holds this machine's name`);
}

function write(path: string, bytes: Buffer, expected: Partial<Expected>): void {
  const file = join(RECORDINGS_DIR, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.bus`, bytes);
  const said = Object.entries(expected).filter(([, value]) => Object.keys(value).length > 0);
  const contents = { input: `${path.split('/').at(-1)}.bus`, ...Object.fromEntries(said) };
  writeFileSync(`${file}.expected.json`, `${JSON.stringify(contents, null, 1)}\n`);
  console.log(`${path}: ${decodeBus(bytes).length} events, ${bytes.length} bytes`);
}

function beforeLastRunReturn(bytes: Buffer): Buffer {
  const wanted = decodeBus(bytes).findLastIndex(({ tag }) => /^salt\/run\/\d+\/ret$/.test(tag));
  // The shortest prefix that holds the wanted events ends where a frame does.
  let [low, high] = [0, bytes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (decodeBus(bytes.subarray(0, middle)).length < wanted) low = middle + 1;
    else high = middle;
  }
  return bytes.subarray(0, low);
}

/** Plays a scenario, and writes `<path>.bus` and `<path>.expected.json` under `test/recordings`. */
export async function record(salt: SaltLab, path: string, scenario: Scenario): Promise<void> {
  const bus = await salt.tapBus();
  await scenario.play(salt, bus);
  await sleep(QUIET_MILLIS);
  bus.close();

  const bytes = await anonymise(bus.bytes(), salt);
  const events = decodeBus(bytes);
  if (events.length === 0) throw new Error(`Salt sent nothing for ${path}. The master's log:\n${salt.master.logs()}`);
  refuseHostName(path, events);
  const expected = expectedOf(events);
  scenario.amend?.(expected, events);
  write(path, bytes, expected);
  if (scenario.unfinished) {
    write(`${path}-unfinished`, beforeLastRunReturn(bytes), { trace_of: expected.trace_of, alone: expected.alone });
  }
}
