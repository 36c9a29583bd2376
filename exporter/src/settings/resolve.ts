/** Resolves each setting's value from the flags, then the `SALTSCOPE_*` variables, then the YAML file. */
import { existsSync, readFileSync } from 'node:fs';
import { badUsage } from '../failure.ts';
import { loadEnvFile } from './env-file.ts';
import {
  ALL_SETTINGS,
  type CommandName,
  keyOf,
  SETTINGS,
  type Setting,
  type SettingName,
  type Settings,
  variableOf,
} from './table.ts';
import type { Address } from './values.ts';
import { hostInUrl } from '../contract/host-in-url.ts';

/** Read if it exists and `--config` is not set. */
export const DEFAULT_CONFIG_FILE = '/etc/saltscope/config.yaml';

const CONFIG_VARIABLE = 'SALTSCOPE_CONFIG';
/** Kubernetes and Docker set these for a service named saltscope. */
const SERVICE_LINK = /^SALTSCOPE_(?:\w+_)?(?:PORT|SERVICE)(?:_|$)/;

/** The flags as parsed: a string, a list of strings, or a boolean. */
export type Flags = Record<string, string | string[] | boolean | undefined>;

/** Reads the file that a flag points to. Throws `Failure`. */
export function readSettingFile(flag: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw badUsage(`${flag}: cannot read ${path}: ${(error as Error).message.replace(/^\w+: |, \w+(?: '.*')?$/g, '')}`);
  }
}

async function readConfig(path: string): Promise<Map<string, string[]>> {
  const content = readSettingFile('--config', path);
  // Once bundled, a CommonJS library that is imported this way has only its default export.
  const { parse } = (await import('yaml')).default;
  let document: unknown;
  try {
    // Scalars stay strings, so that a jid is not rounded. Errors omit the source line, which may contain a secret.
    document = parse(content, { schema: 'failsafe', logLevel: 'error' }) || {};
  } catch (error) {
    throw badUsage(`${path} is not valid YAML: ${(error as Error).message.split('\n', 1)[0]!.replace(/:$/, '')}`);
  }
  if (typeof document !== 'object' || Array.isArray(document)) throw badUsage(`${path} must be a map of settings`);
  const known = new Map(ALL_SETTINGS.map(([name, setting]) => [keyOf(name), setting]));
  const entries = Object.entries(document as object).map(([key, value]: [string, unknown]): [string, string[]] => {
    const setting = known.get(key);
    if (!setting)
      throw badUsage(
        `${path}: unknown setting "${key}"`,
        'A key is a flag without its leading dashes, such as data-dir.',
      );
    const items: unknown[] = Array.isArray(value) && setting.separator ? value : [value];
    if (items.every((item) => typeof item === 'string')) return [key, items];
    throw badUsage(`${path}: ${key} takes ${setting.separator ? 'a value or a list of values' : 'one value'}`);
  });
  return new Map(entries);
}

function parseSetting<T>(setting: Setting<T>, origin: string, texts: readonly string[]): T {
  for (const text of texts) {
    try {
      setting.read([text]);
    } catch (error) {
      const shown = setting.secret ? '' : ` is ${JSON.stringify(text.replace(/\/\/[^/]*@/, '//…@'))}`;
      throw badUsage(`${origin}${shown}: ${(error as Error).message}`);
    }
  }
  return setting.read(texts);
}

/** Where a client on this machine reaches a server that listens on this address. */
function localUrlOf({ host, port }: Address, hasTls: boolean): URL {
  const name = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : hostInUrl(host);
  return SETTINGS.url.read([`${hasTls ? 'https' : 'http'}://${name}:${port}`]);
}

/**
 * The settings for a command. Unless a file is named, the service's variables are added to `env` first.
 * An invalid value throws a `Failure` that says where it was set.
 */
export async function resolveSettings(command: CommandName, flags: Flags, env: NodeJS.ProcessEnv): Promise<Settings> {
  const namedPath = (): string | undefined =>
    (flags.config as string | undefined) ?? (env[CONFIG_VARIABLE] || undefined);
  if (namedPath() === undefined) loadEnvFile(env);
  const path = namedPath() ?? (existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : undefined);
  const file = path === undefined ? undefined : await readConfig(path);

  /** Where a setting was given, and its texts. */
  const given = (name: SettingName): [string, string[]] | undefined => {
    const [key, variable, { separator }] = [keyOf(name), variableOf(name), SETTINGS[name]];
    const [fromFlag, fromEnv, fromFile] = [flags[name], env[variable], file?.get(key)];
    if (fromFlag !== undefined) return [`--${key}`, [fromFlag].flat().map(String)];
    if (fromEnv) return [variable, separator ? fromEnv.trim().split(separator) : [fromEnv]];
    return fromFile && [`${path}: ${key}`, fromFile];
  };
  const entries = ALL_SETTINGS.map(([name, setting]): [string, unknown] => {
    const found = setting.commands.includes(command) ? given(name) : undefined;
    return [name, found ? parseSetting(setting, ...found) : setting.read(setting.defaults)];
  });
  const settings = Object.fromEntries(entries) as Settings;

  const listen = SETTINGS.url.commands.includes(command) && !given('url') && given('listen');
  if (listen) settings.url = localUrlOf(parseSetting(SETTINGS.listen, ...listen), given('tlsCert') !== undefined);
  return settings;
}

/** The `SALTSCOPE_*` variables that match no setting, and so are probably typos. */
export function unknownVariables(env: NodeJS.ProcessEnv): string[] {
  const known = new Set([CONFIG_VARIABLE, ...ALL_SETTINGS.map(([name]) => variableOf(name))]);
  return Object.keys(env).filter((name) => /^SALTSCOPE_/.test(name) && !known.has(name) && !SERVICE_LINK.test(name));
}
