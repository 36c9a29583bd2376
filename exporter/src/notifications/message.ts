/** A notification as it waits in the queue, and the body of the request that carries it. */
import { createHash } from 'node:crypto';
import { countBy } from '../contract/lists.ts';
import { plural } from '../contract/wording/runs.ts';
import { plainText } from '../reports/text.ts';
import type { NotifyEvent, NotifyFormat } from './settings.ts';

/** Slack splits a longer message, and Rocket.Chat refuses one of over 5,000 characters. */
const MAX_TEXT_LENGTH = 4000;
const MAX_NAME_LENGTH = 80;
export const MAX_REASON_LENGTH = 400;

export interface Message {
  event: NotifyEvent | 'test';
  /** The same each time that it is sent, so that a receiver can tell a repeat. */
  id: string;
  /** What happened and where, then the error if there is one, then the rest. Text from Salt is `quoted`. */
  lines: string[];
  /** Where to read more: links, or else a command. */
  links: string[];
  /** It needs a person, and so comes first in a digest. */
  isBad: boolean;
  /** The API's rows, by the names that they have in a JSON body. */
  rows: Record<string, unknown>;
  /** The id of a failed run's problem. Its suspect is only known later, and is added when this is sent. */
  problem?: string;
}

export const messageId = (...parts: (string | number | null)[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/**
 * Text from Salt as a code span, in which a chat finds no mention, link or markup. Slack reads `<!channel>` even there, and
 * Rocket.Chat `@all`, so a zero-width space follows an `@` that starts a word. Chats take either format, so both get this.
 */
export function quoted(text: string, most = MAX_NAME_LENGTH): string {
  const safe = plainText(text.slice(0, 4 * most))
    .trim()
    .replaceAll('`', "'")
    .replace(/[&<>]/g, (character) => ENTITIES[character]!)
    .replace(/(?<![a-z\d])@/gi, '@\u200b');
  const shown = safe.length > most ? `${safe.slice(0, most - 1).replace(/&\w*$|\p{Cs}$/u, '')}…` : safe;
  return `\`${shown || ' '}\``;
}

/** As many of the blocks as fit beside those that have to be there. Cutting inside one could open a code span. */
function fitting(blocks: readonly string[], needed: readonly string[]): string[] {
  let room = MAX_TEXT_LENGTH - needed.join('\n').length;
  return blocks.filter((block) => (room -= block.length + 1) >= 0);
}

const textOf = ({ lines, links }: Message): string => [...fitting(lines, links), ...links].join('\n');

function digestText(messages: readonly Message[]): string {
  const counts = countBy(messages, ({ event }) => event);
  const head = `${plural(messages.length, 'notification')}: ${[...counts].map(([event, count]) => `${count} ${event}`).join(', ')}`;
  const more = (count: number): string => `… and ${count} more. See \`saltscope problems\` and \`saltscope runs\`.`;
  const entries = [...messages]
    .sort((a, b) => Number(b.isBad) - Number(a.isBad))
    .map(({ lines, links, isBad }) => (isBad ? ['', ...lines.slice(0, 2), links[0]] : ['', lines[0]]).join('\n'));
  const shown = fitting(entries, [head, '', more(messages.length)]);
  const left = messages.length - shown.length;
  return [head, ...shown, ...(left > 0 ? ['', more(left)] : [])].join('\n');
}

const jsonOf = (message: Message): object => ({
  event: message.event,
  id: message.id,
  text: textOf(message),
  ...message.rows,
});

/** The body of a request. Several messages make a digest. */
export function bodyOf(messages: readonly Message[], format: NotifyFormat): object {
  const only = messages.length === 1 ? messages[0] : undefined;
  const text = only ? textOf(only) : digestText(messages);
  if (format === 'slack') return { text, unfurl_links: false };
  return only ? jsonOf(only) : { event: 'digest', text, notifications: messages.map(jsonOf) };
}

/** What `doctor --notify` sends. */
export const testMessage = (host: string, now: number): Message => ({
  event: 'test',
  id: messageId('test', now),
  lines: [`This is a test of Saltscope's notifications, from ${quoted(host)}.`],
  links: [],
  isBad: false,
  rows: {},
});
