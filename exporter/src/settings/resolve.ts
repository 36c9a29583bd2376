/** Finds each setting's value: in the flags, then the `SALTSCOPE_*` variables, then the YAML file. */
import { existsSync, readFileSync } from 'node:fs';
import { BAD_USAGE, Failure } from '../failure.ts';
import { ALL_SETTINGS, type CommandName, keyOf, type Setting, type Settings, variableOf } from './table.ts';

/** The file that is read if none is named. */
export const DEFAULT_CONFIG_FILE = '/etc/saltscope/config.yaml';

const CONFIG_VARIABLE = 'SALTSCOPE_CONFIG';
/** Kubernetes and Docker set these for a service that is called saltscope. */
const SERVICE_LINK = /^SALTSCOPE_(?:\w+_)?(?:PORT|SERVICE)(?:_|$)/;

/** The flags as they were given: text, a list of texts, or a switch. */
export type Flags = Record<string, string | string[] | boolean | undefined>;

const bad = (message: string, fix?: string): Failure => new Failure(message, fix, BAD_USAGE);

/** Reads a file that a setting names. */
export function readSettingFile(flag: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw bad(`${flag}: cannot read ${path}: ${(error as Error).message.replace(/^\w+: |, \w+(?: '.*')?$/g, '')}`);
  }
}

async function readConfig(path: string): Promise<Map<string, string[]>> {
  const content = readSettingFile('--config', path);
  const { parse } = await import('yaml');
  let document: unknown;
  try {
    // Every scalar stays text, so that a jid keeps its digits. An error omits its line, which may hold a secret.
    document = parse(content, { schema: 'failsafe', logLevel: 'error' }) || {};
  } catch (error) {
    throw bad(`${path} is not YAML: ${(error as Error).message.split('\n', 1)[0]!.replace(/:$/, '')}`);
  }
  if (typeof document !== 'object' || Array.isArray(document)) throw bad(`${path} has to be a map of settings`);
  const known = new Map(ALL_SETTINGS.map(([name, setting]) => [keyOf(name), setting]));
  const entries = Object.entries(document as object).map(([key, value]: [string, unknown]): [string, string[]] => {
    const setting = known.get(key);
    if (!setting) throw bad(`${path}: there is no setting "${key}"`, 'Keys are named as the flags, such as data-dir.');
    const items: unknown[] = Array.isArray(value) && setting.separator ? value : [value];
    if (items.every((item) => typeof item === 'string')) return [key, items];
    throw bad(`${path}: ${key} takes ${setting.separator ? 'a value or a list of values' : 'one value'}`);
  });
  return new Map(entries);
}

function readFrom(setting: Setting, place: string, texts: readonly string[]): unknown {
  for (const text of texts) {
    try {
      setting.read([text]);
    } catch (error) {
      const shown = setting.secret ? '' : ` is ${JSON.stringify(text.replace(/\/\/[^/]*@/, '//…@'))}`;
      throw bad(`${place}${shown}: ${(error as Error).message}`);
    }
  }
  return setting.read(texts);
}

/** The settings of a command. One that cannot be used throws a `Failure` that says where it was set. */
export async function resolveSettings(command: CommandName, flags: Flags, env: NodeJS.ProcessEnv): Promise<Settings> {
  const named = (flags.config as string | undefined) ?? (env[CONFIG_VARIABLE] || undefined);
  const path = named ?? (existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : undefined);
  const file = path === undefined ? undefined : await readConfig(path);

  const entries = ALL_SETTINGS.map(([name, setting]): [string, unknown] => {
    const [key, variable] = [keyOf(name), variableOf(name)];
    const [given, set, filed] = [flags[name], env[variable], file?.get(key)];
    if (!setting.commands.includes(command)) return [name, setting.read(setting.defaults)];
    if (given !== undefined) return [name, readFrom(setting, `--${key}`, [given].flat().map(String))];
    if (set)
      return [name, readFrom(setting, variable, setting.separator ? set.trim().split(setting.separator) : [set])];
    return [name, filed ? readFrom(setting, `${path}: ${key}`, filed) : setting.read(setting.defaults)];
  });
  return Object.fromEntries(entries) as Settings;
}

/** The `SALTSCOPE_*` variables that are no setting, and so most likely a slip. */
export function unknownVariables(env: NodeJS.ProcessEnv): string[] {
  const known = new Set([CONFIG_VARIABLE, ...ALL_SETTINGS.map(([name]) => variableOf(name))]);
  return Object.keys(env).filter((name) => /^SALTSCOPE_/.test(name) && !known.has(name) && !SERVICE_LINK.test(name));
}
