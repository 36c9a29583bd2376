/** The entry of the store's threads. It is bundled apart, as `dist/store-worker.js`. */
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { FILES, openFailure } from '../format.ts';
import { Connection } from '../sql/connection.ts';
import { type Assignment, type Request, type Response, toPlain } from './messages.ts';
import { migrate } from './migration.ts';
import { lockFolder, openForWriting } from './open.ts';
import { readerOf } from './reader.ts';
import { Writer } from './writer.ts';

const { role, path } = workerData as Assignment;
const port = parentPort!;
let isLocked = false;

function open(): object {
  if (role === 'migration') return { migrate: (stop: Int32Array) => migrate(path, stop) };
  if (role === 'reader') return readerOf(Connection.open(join(path, FILES.database), 'ro'));
  if (!isLocked) lockFolder(path);
  isLocked = true;
  try {
    return new Writer(openForWriting(path));
  } catch (error) {
    throw openFailure(path, error);
  }
}

let methods: Record<string, (...args: unknown[]) => unknown> | undefined;

async function answer({ method, args }: NonNullable<Request>): Promise<Response> {
  try {
    methods ??= open() as NonNullable<typeof methods>;
    return { result: await methods[method]!(...args) };
  } catch (error) {
    return { error: toPlain(error as Error) };
  }
}

port.on('message', (request: Request) => {
  if (request) void answer(request).then((response) => port.postMessage(response));
  else port.close();
});
