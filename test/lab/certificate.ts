import { join } from 'node:path';
import { makeTempDir, runChecked } from './processes.ts';

/** Makes a self-signed certificate for loopback, and gives the paths of its two PEM files. */
export async function makeCertificate(): Promise<{ cert: string; key: string }> {
  const dir = makeTempDir('tls');
  const [cert, key] = [join(dir, 'cert.pem'), join(dir, 'key.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=lab -addext subjectAltName=IP:127.0.0.1';
  await runChecked('openssl', [...request.split(' '), '-out', cert, '-keyout', key]);
  return { cert, key };
}
