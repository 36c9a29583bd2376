/** Trace and span ids. They derive from jids alone, so the same events always give the same ids. */
import crypto from 'node:crypto';
import type { Root } from './tree.ts';

/** Each return of a job asks for its trace's id, and a node's row and its span ask for the same id. */
const recent = new Map<string, string>();
const MAX_RECENT = 4096;

function sha256(text: string, bytes: number): string {
  let hex = recent.get(text);
  if (hex === undefined) {
    if (recent.size >= MAX_RECENT) recent.clear();
    // `hash` makes no object for each call, and came with Node 20.12.
    recent.set(text, (hex = crypto.hash?.('sha256', text) ?? crypto.createHash('sha256').update(text).digest('hex')));
  }
  return hex.slice(0, bytes * 2);
}

/** The first 16 bytes of SHA-256 of the top-level jid, unless the run was given a trace to join. */
export const traceIdOf = (root: Pick<Root, 'jid' | 'traceParent'>): string =>
  root.traceParent?.traceId ?? sha256(root.jid, 16);

/** The span of a job or an orchestration. A run that is taken up again after it was given up gets a further one. */
export const jobSpanId = (jid: string, revival = 0): string => sha256(`job\0${jid}\0${revival}`, 8);

/** The span of a step, by the jid of its first job, which is known long before Salt gives the step's ID. */
export const stepSpanId = (anchor: string): string => sha256(`step\0${anchor}`, 8);

/** The span of a node's part in a job, or of its late answer. */
export const nodeSpanId = (jid: string, node: string, late = false): string =>
  sha256(`${late ? 'late' : 'node'}\0${jid}\0${node}`, 8);

/** The last four bytes of a state's span: its node's, moved on by its position, since a hash for each of thousands would be wasted. */
export const stateSpanEnd = (nodeSpanEnd: number, order: number): number => (nodeSpanEnd + order + 1) >>> 0;

/** The last four bytes of a span's id. */
export const endOfSpanId = (spanId: string): number => parseInt(spanId.slice(8), 16);

/** The span of a state. */
export const stateSpanId = (nodeSpan: string, order: number): string =>
  nodeSpan.slice(0, 8) + stateSpanEnd(endOfSpanId(nodeSpan), order).toString(16).padStart(8, '0');
