/** Writes protobuf's wire format in one pass. Each method takes a field's number first. */

export const WIRE_TYPE = { varint: 0, fixed64: 1, length: 2, fixed32: 5 };
const { varint: VARINT, fixed64: FIXED_64, length: LENGTH, fixed32: FIXED_32 } = WIRE_TYPE;
/** Room for a tag, a length and any number. */
const FIELD_BYTES = 16;
const MAX_UTF8_BYTES_PER_UNIT = 3;
/** Past this length, Node's own encoder is faster than a loop. */
const MAX_LOOPED_LENGTH = 64;

const hexDigit = (code: number): number => (code & 0xf) + 9 * (code >> 6);

/** One message as it is being written. */
export class ProtobufWriter {
  #bytes: Buffer;
  #view: DataView;
  #at = 0;

  constructor(expectedBytes = 1024) {
    this.#bytes = Buffer.allocUnsafeSlow(expectedBytes);
    this.#view = new DataView(this.#bytes.buffer);
  }

  /** All that has been written. */
  get bytes(): Uint8Array {
    return this.#bytes.subarray(0, this.#at);
  }

  /** How many bytes have been written. */
  get length(): number {
    return this.#at;
  }

  /** A copy of what has been written up to a length. */
  copy(length = this.#at): Uint8Array {
    return new Uint8Array(this.#bytes.subarray(0, length));
  }

  /** What has been written since `length` was this. It is no copy. */
  since(length: number): Uint8Array {
    return new Uint8Array(this.#view.buffer, length, this.#at - length);
  }

  /** Replaces four bytes, the highest first. */
  overwrite(at: number, value: number): void {
    this.#view.setUint32(at, value);
  }

  /** Takes back what has been written since `length` was this. */
  rewind(length: number): void {
    this.#at = length;
  }

  /** Writes again what was written between two lengths. */
  again(from: number, to: number): void {
    this.#reserve(to - from);
    this.#bytes.copyWithin(this.#at, from, to);
    this.#at += to - from;
  }

  /** Writes fields that are bytes already. */
  repeat(fields: Uint8Array): void {
    this.#reserve(fields.length);
    this.#bytes.set(fields, this.#at);
    this.#at += fields.length;
  }

  /** Starts a nested message, and gives the position to pass to `end`. */
  begin(field: number, size = 0): number {
    this.#tag(field, LENGTH, size);
    return ++this.#at;
  }

  /** Puts the length before what was written since `begin`, which left one byte for it. */
  end(start: number): void {
    const length = this.#at - start;
    if (length < 0x80) return void (this.#bytes[start - 1] = length);
    const more = Math.floor((31 - Math.clz32(length)) / 7);
    this.#reserve(more);
    this.#bytes.copyWithin(start + more, start, this.#at);
    this.#at = start - 1;
    this.#varint(length);
    this.#at += length;
  }

  text(field: number, text: string): void {
    const start = this.begin(field, MAX_UTF8_BYTES_PER_UNIT * text.length);
    const bytes = this.#bytes;
    let units = text.length > MAX_LOOPED_LENGTH ? 0x80 : 0;
    if (units === 0)
      for (let index = 0; index < text.length; index++) units |= bytes[start + index] = text.charCodeAt(index);
    this.#at += units < 0x80 ? text.length : bytes.write(text, start);
    this.end(start);
  }

  /**
   * A message with a text in field 1, and in field 2 a message with a text in field 1, as most attributes are. It writes
   * nothing and gives false unless both are ASCII, and so short that each length takes one byte.
   */
  shortPair(field: number, key: string, value: string): boolean {
    const size = key.length + value.length + 6;
    if (size >= 0x80 || field >= 16) return false;
    this.#reserve(size + 2);
    const bytes = this.#bytes;
    let at = this.#at;
    let units = 0;
    bytes[at++] = (field << 3) | LENGTH;
    bytes[at++] = size;
    bytes[at++] = (1 << 3) | LENGTH;
    bytes[at++] = key.length;
    for (let index = 0; index < key.length; index++) units |= bytes[at++] = key.charCodeAt(index);
    bytes[at++] = (2 << 3) | LENGTH;
    bytes[at++] = value.length + 2;
    bytes[at++] = (1 << 3) | LENGTH;
    bytes[at++] = value.length;
    for (let index = 0; index < value.length; index++) units |= bytes[at++] = value.charCodeAt(index);
    if (units < 0x80) this.#at = at;
    return units < 0x80;
  }

  /** Bytes that are given in hexadecimal. */
  hex(field: number, digits: string): void {
    const start = this.begin(field, digits.length);
    const bytes = this.#bytes;
    for (let index = 0; index < digits.length; index += 2) {
      bytes[this.#at++] = (hexDigit(digits.charCodeAt(index)) << 4) | hexDigit(digits.charCodeAt(index + 1));
    }
    this.end(start);
  }

  /** An integer that fits in 64 bits with its sign. */
  integer(field: number, value: number): void {
    this.#tag(field, VARINT);
    if (value >= 0 && value < 2 ** 31) return this.#varint(value);
    let left = BigInt.asUintN(64, BigInt(value));
    for (; left >= 0x80n; left >>= 7n) this.#bytes[this.#at++] = Number(left & 0x7fn) | 0x80;
    this.#bytes[this.#at++] = Number(left);
  }

  double(field: number, value: number): void {
    this.#tag(field, FIXED_64);
    this.#view.setFloat64(this.#at, value, true);
    this.#at += 8;
  }

  fixed32(field: number, value: number): void {
    this.#tag(field, FIXED_32);
    this.#view.setUint32(this.#at, value, true);
    this.#at += 4;
  }

  /** A time in microseconds, as 64 bits of nanoseconds. */
  micros(field: number, at: number): void {
    const seconds = Math.floor(at / 1e6);
    const nanoseconds = Math.floor(at - seconds * 1e6) * 1000;
    this.#tag(field, FIXED_64);
    // A double cannot hold the whole product, so the seconds are multiplied in two parts.
    const low = (seconds & 0xffff) * 1e9 + nanoseconds;
    const high = Math.floor(seconds / 2 ** 16) * 1e9 + Math.floor(low / 2 ** 16);
    this.#view.setUint16(this.#at, low & 0xffff, true);
    this.#view.setUint16(this.#at + 2, high & 0xffff, true);
    this.#view.setUint32(this.#at + 4, Math.floor(high / 2 ** 16), true);
    this.#at += 8;
  }

  #tag(field: number, type: number, size = 0): void {
    this.#reserve(FIELD_BYTES + size);
    this.#varint((field << 3) | type);
  }

  #varint(value: number): void {
    let left = value;
    for (; left >= 0x80; left >>>= 7) this.#bytes[this.#at++] = left | 0x80;
    this.#bytes[this.#at++] = left;
  }

  #reserve(size: number): void {
    if (this.#at + size <= this.#bytes.length) return;
    const before = this.#bytes;
    this.#bytes = Buffer.allocUnsafeSlow(Math.ceil(1.5 * (this.#at + size)));
    this.#view = new DataView(this.#bytes.buffer);
    before.copy(this.#bytes, 0, 0, this.#at);
  }
}
