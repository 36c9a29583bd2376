const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** Makes untrusted text safe for a terminal: replaces line breaks, control characters and bidi overrides. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (character) => (/\s/.test(character) ? ' ' : '\ufffd'));
