import { fileURLToPath } from 'node:url';
import { traceIdOf } from '../../exporter/src/trees/ids.ts';
import type { BusEvent } from '../lab/bus.ts';
import type { Jaeger, Span } from '../lab/jaeger.ts';
import { type Expected, expectedOf } from '../lab/recording/expected.ts';
import type { Scenario } from '../lab/recording/scenarios.ts';
import type { SaltLab } from '../lab/salt.ts';
import { expectTraces } from '../support/expect-traces.ts';

/** The SLS files that only these tests use. */
export const extraFileRoots = [fileURLToPath(new URL('salt', import.meta.url))];

/** Plays a scenario, and works out from the bus what its traces must hold. */
export async function observe(salt: SaltLab, scenario: Scenario): Promise<{ events: BusEvent[]; expected: Expected }> {
  const bus = await salt.tapBus();
  try {
    await scenario.play(salt, bus);
    const started = bus.events().filter(({ tag }) => /^salt\/run\/\d+\/new$/.test(tag));
    for (const { data } of started) await bus.waitForTag(`salt/run/${String(data.jid)}/ret`);
    const expected = expectedOf(bus.events());
    scenario.amend?.(expected, bus.events());
    return { events: bus.events(), expected };
  } finally {
    bus.close();
  }
}

/** Waits until Jaeger's query API gives traces that hold all that is expected. */
export async function expectInJaeger(jaeger: Jaeger, expected: Expected): Promise<Span[]> {
  const runs = Object.keys(expected.runs).filter((jid) => expected.runs[jid]!.parent === null);
  const traceIds = [...runs, ...expected.alone].map((jid) => traceIdOf({ jid }));
  const spans = (await Promise.all(traceIds.map((id) => jaeger.waitForTrace(id)))).flat();
  expectTraces(spans, expected);
  return spans;
}
