import { join } from 'node:path';
import { makeTempDir, runChecked } from './processes.ts';

/** The paths of a certificate's two PEM files. */
export interface Certificate {
  cert: string;
  key: string;
}

/** Makes a certificate for loopback. It is self-signed unless `ca` is given. */
export async function makeCertificate(subject = '/CN=lab', ca?: Certificate): Promise<Certificate> {
  const dir = makeTempDir('tls');
  const [cert, key] = [join(dir, 'cert.pem'), join(dir, 'key.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -addext subjectAltName=IP:127.0.0.1'.split(' ');
  const signer = ca ? ['-CA', ca.cert, '-CAkey', ca.key] : [];
  await runChecked('openssl', [...request, '-subj', subject, ...signer, '-out', cert, '-keyout', key]);
  return { cert, key };
}
