import { readFileSync } from 'node:fs';

/** The value that this share of them does not exceed. */
export const quantile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)] ?? NaN;

function cpuTicks(): { busy: number; stolen: number } {
  const [user = 0, nice = 0, system = 0, , , , , stolen = 0] = readFileSync('/proc/stat', 'utf8')
    .match(/\d+/g)!
    .map(Number);
  return { busy: user + nice + system, stolen };
}

/** Does the work, and says so if a virtual machine's host held it up, since that stretches every time on the clock. */
export async function notingTheft(work: () => unknown): Promise<void> {
  const before = cpuTicks();
  await work();
  const after = cpuTicks();
  const stolen = after.stolen - before.stolen;
  const percent = Math.round((100 * stolen) / (stolen + after.busy - before.busy));
  if (percent >= 5) console.log(`  The host took ${percent}% of the CPU time that this part asked for.`);
}
