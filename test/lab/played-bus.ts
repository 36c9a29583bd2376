import { readFileSync } from 'node:fs';
import { type BusEvent, decodeBus, shiftToNow } from '../../demo/bus-events.ts';

export { stampTime, toStamp } from '../../demo/bus-events.ts';
export * from '../../demo/played-bus.ts';

/** The events of a recording in `test/recordings`. The `.bus` files in `demo` there are links to the demo's own. */
export const recorded = (name: string): BusEvent[] =>
  decodeBus(readFileSync(new URL(`../recordings/${name}.bus`, import.meta.url)));

/** A recording, shifted in time so that its last event, or the first that matches `isNow`, happens at `now`. */
export const recording = (name: string, isNow?: (event: BusEvent) => boolean, now?: number): BusEvent[] =>
  shiftToNow(recorded(name), isNow, now);
