// Decodes all of a bus with @msgpack/msgpack, does nothing else, and stays until it is killed.
import { connect } from 'node:net';
import { decode, decodeMultiStream } from '@msgpack/msgpack';

for await (const { body } of decodeMultiStream(connect(process.argv[2]))) {
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
  decode(bytes.subarray(bytes.indexOf('\n\n') + 2));
}
