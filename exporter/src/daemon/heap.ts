import { setFlagsFromString } from 'node:v8';

const FLAG = '--heap-growing-percent';

/** On a machine with memory to spare, V8 lets garbage grow to three times the live objects before it collects it. */
export function limitHeapGrowth(): void {
  if (!process.execArgv.some((given) => given.startsWith(FLAG))) setFlagsFromString(`${FLAG}=40`);
}
