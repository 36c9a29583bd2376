import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { describe, expect, test } from 'vitest';
import { nodeRows } from '../../exporter/src/progress/node-rows.ts';
import { recordSpan, toSdkSpans } from '../../exporter/src/otlp/sdk.ts';
import { decodeBus } from '../lab/bus.ts';
import { parseOtlpJson } from '../lab/otlp-json.ts';
import { cli, fixture } from '../support/cli.ts';
import { expectTraces } from '../support/expect-traces.ts';
import { Player } from '../support/player.ts';
import { replayed } from '../support/replayed.ts';

const cases = ['recordings', 'odd-events', 'saved-forms', 'answers'].flatMap((folder) =>
  readdirSync(fixture(folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.expected.json'))
    .map((name) => {
      const path = join(fixture(folder), name);
      const expected = JSON.parse(readFileSync(path, 'utf8'));
      return {
        name: `${folder}/${name.replace('.expected.json', '')}`,
        input: join(dirname(path), expected.input),
        expected,
      };
    }),
);
const buses = cases.filter(({ input }) => input.endsWith('.bus'));

describe('as the events arrive', () => {
  test.each(buses)('$name', ({ input, expected }) => {
    const player = new Player().play(decodeBus(readFileSync(input))).waitOut();
    expectTraces(player.spans, expected);
    expect([player.tracker.state.graph.jobs.size, player.tracker.state.graph.orchestrationJids.size]).toEqual([0, 0]);
  });
});

describe('with every event twice', () => {
  test.each(buses)('$name', ({ input }) => {
    const events = decodeBus(readFileSync(input));
    const twice = events.flatMap((event) => [event, event]);
    expect(new Player().play(twice).waitOut().sent).toEqual(new Player().play(events).waitOut().sent);
  });
});

describe('the short cut for healthy nodes and states gives what the SDK gives', () => {
  test.each(buses)('$name', ({ input }) => {
    const { sent } = new Player().play(decodeBus(readFileSync(input))).waitOut();
    const text = (spans) => Buffer.from(JsonTraceSerializer.serializeRequest(spans)).toString();
    expect(text(toSdkSpans(sent))).toBe(text(sent.map(recordSpan)));
  });
});

test('all through a batched deployment, a node that waits says for what', () => {
  const player = new Player();
  const reasons = new Set();
  for (const event of decodeBus(readFileSync(fixture('recordings/demo/deploy.bus')))) {
    const rows = player.play([event]).openTraces().flatMap(nodeRows);
    for (const { status, waitingFor } of rows) if (status === 'waiting') reasons.add(waitingFor);
  }
  expect(reasons).toEqual(new Set(['its job', 'earlier batches']));
});

describe('saltscope replay', () => {
  test.each(buses.filter(({ name }) => name.includes('3007')))('$name', async ({ input, expected }) => {
    expectTraces((await replayed(readFileSync(input))).spans, expected);
  });

  const asCommand = cases.filter((each) => !buses.includes(each) || each.name.endsWith('3007/failing-rollback'));
  test.concurrent.each(asCommand)('$name, as a command', async ({ input, expected }) => {
    const { code, stdout, stderr } = await cli(['replay', input, '--output', 'otlp-json', '--trace-jobs', 'all']);
    expect(code, stderr).toBe(0);
    expectTraces(parseOtlpJson(stdout), expected);
  });
});
