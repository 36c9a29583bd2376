// Decodes all of a bus with @msgpack/msgpack, does nothing else, and stays until it is killed.
// It takes all the bytes first: the library's own stream decoder would start a large frame anew with every chunk.
import { connect } from 'node:net';
import { Decoder } from '@msgpack/msgpack';

const [path, size] = process.argv.slice(2);
const bytes = Buffer.allocUnsafe(Number(size));
let filled = 0;
connect(path).on('data', (chunk) => {
  filled += chunk.copy(bytes, filled);
  if (filled < bytes.length) return;
  const decoder = new Decoder();
  for (const { body } of new Decoder().decodeMulti(bytes)) decoder.decode(body.subarray(body.indexOf(10) + 2));
});
