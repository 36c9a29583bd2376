/** The nodes that answer a ping all send the same bytes, but for their names and stamps. So only the first is decoded. */
import { minionCall, readCall } from './calls.ts';
import { type Micros, parseStamp } from './clock.ts';
import { dataOf, type SaltEvent } from './event.ts';
import type { Returned } from './facts.ts';
import { after, nameAt, valueAt } from './fast-path/decode.ts';
import { ABSENT, FieldFinder } from './fast-path/fields.ts';
import { hasMark } from './fast-path/strings.ts';
import { MAX_ID_LENGTH } from './limits.ts';
import type { Policy } from './policy.ts';
import type { SaltMap } from './values.ts';

const FIELDS = new FieldFinder(['id', '_stamp']);
const MAX_BYTES = 1024;

/** A return that says nothing but that its node succeeded. */
export class LastPlainReturn {
  readonly #fact: Returned;
  readonly #policy: Policy;
  readonly #data: SaltMap;
  readonly #beforeNode: string;
  readonly #beforeId: Buffer;
  readonly #beforeStamp: Buffer;

  private constructor(tag: string, packed: Buffer, id: number, stamp: number, fact: Returned, policy: Policy) {
    this.#fact = fact;
    this.#policy = policy;
    this.#beforeNode = tag.slice(0, -fact.node.length);
    this.#beforeId = packed.subarray(0, id);
    this.#beforeStamp = packed.subarray(after(packed, id), stamp);
    this.#data = dataOf({ tag, packed }, 'outline');
  }

  /** Gives nothing if the fact has more to say, or the event does not end with its stamp, as the master writes it. */
  static of(event: SaltEvent, fact: Returned, policy: Policy): LastPlainReturn | undefined {
    const { result, origin, metadata, grains, killed } = fact;
    const hasMore = result.verdict.outcome !== 'done' || result.contents || origin || metadata || grains || killed;
    if (hasMore || !('packed' in event) || event.withoutChanges || event.packed.length > MAX_BYTES) return undefined;
    const packed = Buffer.from(event.packed);
    FIELDS.read(packed, 0);
    const [id = ABSENT, stamp = ABSENT] = FIELDS.positions;
    const isUsual = id !== ABSENT && stamp > id && after(packed, stamp) === packed.length;
    return isUsual ? new LastPlainReturn(event.tag, packed, id, stamp, fact, policy) : undefined;
  }

  /** The fact of another node's return, if all else in it is the same. Throws `BadEvent`. */
  readAgain(event: SaltEvent, arrival: Micros): Returned | undefined {
    const { tag } = event;
    if (!tag.startsWith(this.#beforeNode) || !('packed' in event) || event.withoutChanges) return undefined;
    const { packed } = event;
    if (!hasMark(packed, 0, this.#beforeId)) return undefined;
    const afterId = after(packed, this.#beforeId.length);
    const stamp = afterId + this.#beforeStamp.length;
    if (!hasMark(packed, afterId, this.#beforeStamp) || after(packed, stamp) !== packed.length) return undefined;
    const node = nameAt(packed, this.#beforeId.length);
    const data = this.#data;
    if (typeof node !== 'string' || node === data.tgt || !node || node.length > MAX_ID_LENGTH) return undefined;
    if (tag.length !== this.#beforeNode.length + node.length || !tag.endsWith(node)) return undefined;
    const at = parseStamp(valueAt(packed, stamp)) ?? arrival;
    const call: Returned['call'] = () =>
      readCall(minionCall(data, data.fun_args ?? data.arg), this.#policy.ofNode(node));
    return { ...this.#fact, node, at, call };
  }
}
