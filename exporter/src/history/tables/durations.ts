/** A state's duration in one byte: whole milliseconds at first, then steps of 8%. That is within 0.5 ms or 4%. */
const LINEAR_UNTIL = 13;
const STEP = 1.08;

/** The state ran, and Salt gave no duration. Each lower code is a duration, up to about two weeks. */
export const UNTIMED = 253;
/** The state would change, so it has not really run. */
export const WOULD_CHANGE = 254;
/** The state was skipped or blocked. */
export const NOT_RUN = 255;

/** The microseconds at which each code ends. */
const ENDS = Float64Array.from({ length: UNTIMED }, (_, code) => {
  if (code === UNTIMED - 1) return NaN;
  return 1000 * (code < LINEAR_UNTIL ? code + 0.5 : LINEAR_UNTIL * STEP ** (code + 0.5 - LINEAR_UNTIL));
});
/** The lowest code in each of the first 4,096 stretches of 512 microseconds. It saves a logarithm for each state. */
const LOWEST = new Uint8Array(4096);
for (let code = 0; ENDS[code]! < 512 * LOWEST.length; code++) LOWEST.fill(code + 1, Math.ceil(ENDS[code]! / 512));

/** Writes the codes for durations in microseconds, which are NaN where Salt gave none. */
export function putDurationCodes(durations: Float64Array, codes: Uint8Array, start: number): void {
  for (let at = 0; at < durations.length; at++) {
    const micros = durations[at]!;
    let code = micros >= 0 ? LOWEST[Math.min(micros / 512, 4095) | 0]! : UNTIMED;
    while (code < UNTIMED && micros >= ENDS[code]!) code++;
    codes[start + at] = code;
  }
}

/** The milliseconds that each code stands for. */
export const MILLIS_OF_CODE: readonly number[] = Array.from({ length: UNTIMED }, (_, code) =>
  code <= LINEAR_UNTIL ? code : LINEAR_UNTIL * STEP ** (code - LINEAR_UNTIL),
);
