/** Reads the standard `OTEL_*` variables that Saltscope has to understand itself. The SDK reads the rest. */
import { BAD_USAGE, Failure } from '../failure.ts';

const PROTOCOLS = ['http/protobuf', 'http/json', 'grpc'] as const;

/** What to do about a collector that accepts nothing. */
export const COLLECTOR_FIX = 'Check that the collector runs, and that OTEL_EXPORTER_OTLP_ENDPOINT names its OTLP port.';

/** Where and how spans are sent. */
export interface OtelSettings {
  /** False with `OTEL_SDK_DISABLED=true` or `OTEL_TRACES_EXPORTER=none`. */
  enabled: boolean;
  protocol: (typeof PROTOCOLS)[number];
  /** For messages. It holds no credentials. */
  endpoint: string;
}

/** A variable whose value is not allowed. The SDK would silently ignore it and use its default. */
const notAllowed = (message: string): Failure => new Failure(message, undefined, BAD_USAGE);

/** The variable for traces if it is set, or else the general one. */
function variable(env: NodeJS.ProcessEnv, suffix: string): [string, string] | undefined {
  const name = [`OTEL_EXPORTER_OTLP_TRACES_${suffix}`, `OTEL_EXPORTER_OTLP_${suffix}`].find((each) =>
    env[each]?.trim(),
  );
  return name ? [name, env[name]!.trim()] : undefined;
}

function oneOf<T extends string>(found: [string, string] | undefined, allowed: readonly T[]): T {
  if (!found) return allowed[0]!;
  if ((allowed as readonly string[]).includes(found[1])) return found[1] as T;
  throw notAllowed(`${found[0]} is "${found[1]}", and has to be one of ${allowed.join(', ')}`);
}

function endpointOf(env: NodeJS.ProcessEnv, isGrpc: boolean): string {
  const [name, value] = variable(env, 'ENDPOINT') ?? ['', `http://localhost:${isGrpc ? 4317 : 4318}`];
  const text = isGrpc && !value.includes('://') ? `https://${value}` : value;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !(['http:', 'https:'].includes(url.protocol) || (isGrpc && url.protocol === 'unix:'))) {
    throw notAllowed(`${name} has to be a URL such as http://127.0.0.1:${isGrpc ? 4317 : 4318}`);
  }
  return `${url.protocol}//${url.host}${url.pathname.replace(/\/$/, '')}`;
}

/** Checks the variables, and returns what they choose. Throws `Failure`. */
export function readOtelSettings(env: NodeJS.ProcessEnv): OtelSettings {
  const protocol = oneOf(variable(env, 'PROTOCOL'), PROTOCOLS);
  oneOf(variable(env, 'COMPRESSION'), ['none', 'gzip']);
  const timeout = variable(env, 'TIMEOUT');
  if (timeout && !(Number(timeout[1]) > 0)) {
    throw notAllowed(`${timeout[0]} is "${timeout[1]}", and has to be a number of milliseconds`);
  }
  const exporter = env.OTEL_TRACES_EXPORTER?.trim();
  const wanted = oneOf(exporter ? ['OTEL_TRACES_EXPORTER', exporter] : undefined, ['otlp', 'none']) === 'otlp';
  const enabled = wanted && env.OTEL_SDK_DISABLED?.trim().toLowerCase() !== 'true';
  return { enabled, protocol, endpoint: endpointOf(env, protocol === 'grpc') };
}
