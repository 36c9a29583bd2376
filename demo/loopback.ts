import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

/** The only address that the demo and the tests listen on. */
export const LOOPBACK = '127.0.0.1';

const [FIRST_PORT, RANGES, RANGE_SIZE] = [15_000, 8, 2000];
/** A port is handed out long before it is bound, so test files that run at the same time each take a range. */
const RANGE_START = FIRST_PORT + (Number(process.env.VITEST_POOL_ID ?? 0) % RANGES) * RANGE_SIZE;

const handedOut = new Set<number>();

/** Whether nothing listens on a port. */
export function canBind(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

/** Finds a free port below the kernel's ephemeral range, where no outgoing connection can take it during a restart. */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 1000; attempt++) {
    const port = RANGE_START + randomInt(RANGE_SIZE);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    if (await canBind(port)) return port;
  }
  throw new Error(`Found no port to listen on at ${LOOPBACK}`);
}

/** Whether a URL responds with a 2xx status. */
export async function answersOk(url: string): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
  await response.arrayBuffer();
  return response.ok;
}
