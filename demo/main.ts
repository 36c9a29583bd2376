/** `npm run demo`: plays a recorded deployment at its real pace through the built exporter, and serves the panel on it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { startPreview } from '../grafana-plugin/preview/server.ts';
import { type BusEvent, decodeBus, shiftToNow, stampTime } from './bus-events.ts';
import { EXPORTER_ENTRY, startExporter } from './exporter.ts';
import { startPlayedBus } from './played-bus.ts';
import { weekOfHighstates } from './week.ts';

const PANEL_PORT = 9737;
const LEAD_MILLIS = 4000;
const AN_HOUR_MILLIS = 3_600_000;
const DEPLOYMENT = fileURLToPath(new URL('recordings/deploy.bus', import.meta.url));
const PREVIOUS_DEPLOYMENT = fileURLToPath(new URL('recordings/previous.bus', import.meta.url));

const readEvents = (path: string): BusEvent[] => decodeBus(readFileSync(path));

async function saltscope(...args: string[]): Promise<void> {
  await once(spawn(process.execPath, [EXPORTER_ENTRY, ...args], { stdio: 'inherit' }), 'close');
}

async function playInTime(events: BusEvent[], publish: (events: BusEvent[]) => void): Promise<void> {
  for (const event of events) {
    await sleep(Math.max(0, stampTime(event) - Date.now()));
    publish([event]);
  }
}

const { values } = parseArgs({ options: { exit: { type: 'boolean' } } });
const bus = await startPlayedBus();
const otlpEndpoint = process.env.OTEL_EXPORTER_OTLP_ENDPOINT ?? '';
const env = { OTEL_TRACES_EXPORTER: otlpEndpoint ? 'otlp' : 'none' };
const exporter = await startExporter({ source: `${bus.sourceUrl}#demo`, otlpEndpoint, env });
const preview = await startPreview({ exporterUrl: exporter.url, port: PANEL_PORT }).catch((error: unknown) => {
  if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
  return startPreview({ exporterUrl: exporter.url, port: 0 });
});
const addresses = `
  The panel    ${preview.url}
  The metrics  ${exporter.url}/metrics
  The API      ${exporter.url}/api/v1/nodes
  History      ${exporter.url}/api/v1/drift
`;
console.log(`A deployment recorded from real Salt, 12 nodes in about 50 seconds, starts in a moment.\n${addresses}`);

bus.publish(weekOfHighstates(Date.now() - 1.25 * AN_HOUR_MILLIS));
// The previous deployment gives the exporter a baseline: the steps to expect and their usual durations.
bus.publish(shiftToNow(readEvents(PREVIOUS_DEPLOYMENT), undefined, Date.now() - AN_HOUR_MILLIS));
const events = shiftToNow(readEvents(DEPLOYMENT), () => true, Date.now() + LEAD_MILLIS);
const playing = playInTime(events, (each) => bus.publish(each));
await sleep(LEAD_MILLIS + 500);
await saltscope('watch', String(events[0]!.data.jid), '--url', exporter.url);
await playing;

console.log('\nIts trace:\n');
await saltscope('replay', DEPLOYMENT);
console.log('\nWhy it failed:\n');
await saltscope('explain', String(events[0]!.data.jid), '--url', exporter.url);
console.log('\nThe demo also has a made-up week of hourly highstates. What is out of line now:\n');
await saltscope('drift', '--url', exporter.url);
console.log('\nWhich nodes upgraded openssl:\n');
await saltscope('changes', '--package', 'openssl', '--url', exporter.url);
console.log('\nWhich states are flaky:\n');
await saltscope('states', '--sort', 'flakyNodes', '--limit', '3', '--url', exporter.url);
if (values.exit) await Promise.all([preview.stop(), exporter.stop(), bus.stop()]);
else console.log(`\nThese stay up until Ctrl-C:\n${addresses}`);
