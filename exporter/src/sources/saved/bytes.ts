import { pipeline, Readable } from 'node:stream';
import { constants, createGunzip } from 'node:zlib';

/** A stream of bytes whose beginning has been looked at. `chunks` still starts with `head`. */
export interface Peeked {
  head: Buffer;
  chunks: AsyncIterable<Buffer>;
}

const HEAD_BYTES = 16;
const TAR_MARK_AT = 257;
const ARCHIVES: [name: string, mark: string, at?: number][] = [
  ['zip', 'PK\x03\x04'],
  ['xz', '\xfd7zXZ'],
  ['bzip2', 'BZh9'],
  ['zstd', '\x28\xb5\x2f\xfd'],
  ['tar', 'ustar', TAR_MARK_AT],
];

const hasMark = (bytes: Buffer, mark: string, at = 0): boolean =>
  bytes.toString('latin1', at, at + mark.length) === mark;

async function peek(input: AsyncIterable<Buffer>): Promise<Peeked> {
  const rest = input[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  while (head.length < HEAD_BYTES) {
    const next = await rest.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* chunks(): AsyncIterable<Buffer> {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { head, chunks: chunks() };
}

/** Looks at the first bytes of the input, through gzip if it is compressed. */
export async function uncompressed(input: AsyncIterable<Buffer>): Promise<Peeked> {
  const raw = await peek(input);
  if (!hasMark(raw.head, '\x1f\x8b')) return raw;
  // With this flush, a file that was cut off still gives what it has. Errors reach the reader through the stream.
  const gunzip = createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 256 * 1024 });
  return peek(pipeline(Readable.from(raw.chunks), gunzip, () => undefined));
}

/** The kind of archive that begins so, if it is one that has to be unpacked first. */
export function archiveKind(head: Buffer): string | undefined {
  return ARCHIVES.find(([, mark, at]) => hasMark(head, mark, at))?.[0];
}

/** The text as UTF-8. PowerShell's `>` writes UTF-16, which is known by its mark or by the zeros in its ASCII. */
export async function* asUtf8({ head, chunks }: Peeked): AsyncIterable<Buffer> {
  const isLittle = hasMark(head, '\xff\xfe') || (head[1] === 0 && head[3] === 0);
  const isBig = hasMark(head, '\xfe\xff') || (head[0] === 0 && head[2] === 0);
  if (isLittle === isBig) {
    yield* chunks;
    return;
  }
  const decoder = new TextDecoder(isLittle ? 'utf-16le' : 'utf-16be');
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
