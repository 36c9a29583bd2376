/** Reads ZeroMQ's certificate files, as `salt-run saltscope.keygen` writes them. */
import { readFileSync } from 'node:fs';
import { SourceError, type SourceSettings } from './source.ts';

/** The keys of a CURVE client, under the names of the socket's options. */
export interface CurveKeys {
  curveServerKey: string;
  curvePublicKey: string;
  curveSecretKey: string;
}

const HOW_TO_MAKE =
  'Run "salt-run saltscope.keygen" on the master, copy the two files that it names to this host, ' +
  'and give them as --zmq-server-key and --zmq-key.';

function readKey(file: string | undefined, flag: string, kind: 'public' | 'secret'): string {
  if (!file) throw new SourceError(`a zmq:// source needs ${flag}`, HOW_TO_MAKE);
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new SourceError(`cannot read ${flag}: ${(error as Error).message}`, HOW_TO_MAKE);
  }
  // A key is 40 characters of Z85.
  const [, key] =
    new RegExp(String.raw`^\s*${kind}-key\s*=\s*"([\da-zA-Z.\-:+=^!/*?&<>()[\]{}@%$#]{40})"`, 'm').exec(text) ?? [];
  if (!key) throw new SourceError(`${file}, given as ${flag}, holds no ${kind} key`, HOW_TO_MAKE);
  return key;
}

/** Reads the engine's public key and this exporter's pair. Throws `SourceError`. */
export function readCurveKeys({ zmqServerKeyFile, zmqKeyFile }: SourceSettings): CurveKeys {
  return {
    curveServerKey: readKey(zmqServerKeyFile, '--zmq-server-key', 'public'),
    curvePublicKey: readKey(zmqKeyFile, '--zmq-key', 'public'),
    curveSecretKey: readKey(zmqKeyFile, '--zmq-key', 'secret'),
  };
}
