/** Keeps Salt's text as text in HTML, XML and Markdown. */
import { html } from 'hono/html';
import type { HtmlEscapedString } from 'hono/utils/html';
import { printable, shortened } from '../printable.ts';

/** Colours, and the "erase to the end of the line" that grep and gcc put after them. */
// eslint-disable-next-line no-control-regex
const TERMINAL_COLOR = /\x1b\[[\d;:]*[mK]/g;
/** XML has no way to write these. */
const NO_CHARACTER = /[\p{Cs}\p{Noncharacter_Code_Point}]/gu;

/** One line with no terminal colours, in which U+FFFD stands for each control character or broken one. */
export const plainText = (text: string): string =>
  printable(text.replace(TERMINAL_COLOR, '')).replace(NO_CHARACTER, '\ufffd');

/** HTML or XML whose text has been escaped. A plain string is not one. */
export type Markup = HtmlEscapedString;

type Part = string | number | false | undefined | Markup | readonly Markup[];

/** A template for HTML or XML, which escapes each string in it. */
export const markup = (strings: TemplateStringsArray, ...parts: Part[]): Markup =>
  html(strings, ...parts.map((part) => (typeof part === 'string' ? plainText(part) : part))) as Markup;

/** A Markdown code span, in which nothing is a mention, a link or HTML. A text of over `most` characters is cut. */
export function codeSpan(text: string, most: number): string {
  const shown = shortened(plainText(text).trim(), most);
  if (shown === '') return '` `';
  // The shortest fence that is not in the text, since GitHub takes none of over 80 backticks.
  const taken = new Set(shown.match(/`+/g));
  let fence = '`';
  while (taken.has(fence)) fence += '`';
  return taken.size > 0 ? `${fence} ${shown} ${fence}` : fence + shown + fence;
}
