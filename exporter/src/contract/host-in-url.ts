/** An IPv6 address needs brackets. */
export const hostInUrl = (host: string): string => (host.includes(':') ? `[${host}]` : host);
