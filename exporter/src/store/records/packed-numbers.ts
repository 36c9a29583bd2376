/** Whole numbers as text that JSON need not convert: varints with the sign in the lowest bit, in base64. */

const MAX_BYTES = 8;

export function packNumbers(numbers: readonly number[]): string {
  const bytes = Buffer.allocUnsafe(MAX_BYTES * numbers.length);
  let end = 0;
  for (let at = 0; at < numbers.length; at++) {
    const number = Math.round(numbers[at]!);
    let left = number < 0 ? -2 * number - 1 : 2 * number;
    for (; left >= 0x80; left = Math.floor(left / 0x80)) bytes[end++] = left | 0x80;
    bytes[end++] = left;
  }
  return bytes.toString('base64', 0, end);
}

export function unpackNumbers(text: string): number[] {
  const numbers: number[] = [];
  let [sum, unit] = [0, 1];
  for (const byte of Buffer.from(text, 'base64')) {
    sum += (byte & 0x7f) * unit;
    unit *= 0x80;
    if (byte >= 0x80) continue;
    numbers.push(sum % 2 ? -(sum + 1) / 2 : sum / 2);
    [sum, unit] = [0, 1];
  }
  return numbers;
}
