/** Why a connection failed, by the codes of Node, OpenSSL and undici. The first that matches counts. */
const FAULTS = {
  refused: /ECONNREFUSED/,
  unresolved: /ENOTFOUND|EAI_AGAIN/,
  timeout: /TIMEOUT|TIMEDOUT/i,
  otherName: /ALTNAME/,
  wantsCertificate: /ALERT_(?:\w*CERTIFICATE|UNKNOWN_CA)/,
  untrusted: /CERT|UNABLE_TO_VERIFY/,
  noTls: /WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/,
  closed: /UND_ERR_SOCKET|ECONNRESET/,
};

export type ConnectionFault = keyof typeof FAULTS | 'other';

/** An error's code, or else its name. */
export const codeOf = ({ code, name }: NodeJS.ErrnoException): string => (typeof code === 'string' ? code : name);

export const faultOf = (error: Error): ConnectionFault =>
  (Object.entries(FAULTS).find(([, pattern]) => pattern.test(codeOf(error)))?.[0] ?? 'other') as ConnectionFault;
