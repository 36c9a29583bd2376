/** Resolves each setting's value from the flags, then the `SALTSCOPE_*` variables, then the YAML file. */
import { existsSync, readFileSync } from 'node:fs';
import { BAD_USAGE, Failure } from '../failure.ts';
import { ALL_SETTINGS, type CommandName, keyOf, type Setting, type Settings, variableOf } from './table.ts';

/** Read if it exists and `--config` is not set. */
export const DEFAULT_CONFIG_FILE = '/etc/saltscope/config.yaml';

const CONFIG_VARIABLE = 'SALTSCOPE_CONFIG';
/** Kubernetes and Docker set these for a service named saltscope. */
const SERVICE_LINK = /^SALTSCOPE_(?:\w+_)?(?:PORT|SERVICE)(?:_|$)/;

/** The flags as parsed: a string, a list of strings, or a boolean. */
export type Flags = Record<string, string | string[] | boolean | undefined>;

const usageError = (message: string, fix?: string): Failure => new Failure(message, fix, BAD_USAGE);

/** Reads the file that a flag points to. Throws `Failure`. */
export function readSettingFile(flag: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw usageError(
      `${flag}: cannot read ${path}: ${(error as Error).message.replace(/^\w+: |, \w+(?: '.*')?$/g, '')}`,
    );
  }
}

async function readConfig(path: string): Promise<Map<string, string[]>> {
  const content = readSettingFile('--config', path);
  const { parse } = await import('yaml');
  let document: unknown;
  try {
    // Scalars stay strings, so that a jid is not rounded. Errors omit the source line, which may contain a secret.
    document = parse(content, { schema: 'failsafe', logLevel: 'error' }) || {};
  } catch (error) {
    throw usageError(`${path} is not valid YAML: ${(error as Error).message.split('\n', 1)[0]!.replace(/:$/, '')}`);
  }
  if (typeof document !== 'object' || Array.isArray(document)) throw usageError(`${path} must be a map of settings`);
  const known = new Map(ALL_SETTINGS.map(([name, setting]) => [keyOf(name), setting]));
  const entries = Object.entries(document as object).map(([key, value]: [string, unknown]): [string, string[]] => {
    const setting = known.get(key);
    if (!setting)
      throw usageError(
        `${path}: unknown setting "${key}"`,
        'A key is a flag without its leading dashes, such as data-dir.',
      );
    const items: unknown[] = Array.isArray(value) && setting.separator ? value : [value];
    if (items.every((item) => typeof item === 'string')) return [key, items];
    throw usageError(`${path}: ${key} takes ${setting.separator ? 'a value or a list of values' : 'one value'}`);
  });
  return new Map(entries);
}

function parseSetting(setting: Setting, origin: string, texts: readonly string[]): unknown {
  for (const text of texts) {
    try {
      setting.read([text]);
    } catch (error) {
      const shown = setting.secret ? '' : ` is ${JSON.stringify(text.replace(/\/\/[^/]*@/, '//…@'))}`;
      throw usageError(`${origin}${shown}: ${(error as Error).message}`);
    }
  }
  return setting.read(texts);
}

/** The settings for a command. An invalid value throws a `Failure` that says where it was set. */
export async function resolveSettings(command: CommandName, flags: Flags, env: NodeJS.ProcessEnv): Promise<Settings> {
  const explicitPath = (flags.config as string | undefined) ?? (env[CONFIG_VARIABLE] || undefined);
  const path = explicitPath ?? (existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : undefined);
  const file = path === undefined ? undefined : await readConfig(path);

  const entries = ALL_SETTINGS.map(([name, setting]): [string, unknown] => {
    const [key, variable] = [keyOf(name), variableOf(name)];
    const [fromFlag, fromEnv, fromFile] = [flags[name], env[variable], file?.get(key)];
    if (!setting.commands.includes(command)) return [name, setting.read(setting.defaults)];
    if (fromFlag !== undefined) return [name, parseSetting(setting, `--${key}`, [fromFlag].flat().map(String))];
    if (fromEnv)
      return [
        name,
        parseSetting(setting, variable, setting.separator ? fromEnv.trim().split(setting.separator) : [fromEnv]),
      ];
    return [name, fromFile ? parseSetting(setting, `${path}: ${key}`, fromFile) : setting.read(setting.defaults)];
  });
  return Object.fromEntries(entries) as Settings;
}

/** The `SALTSCOPE_*` variables that match no setting, and so are probably typos. */
export function unknownVariables(env: NodeJS.ProcessEnv): string[] {
  const known = new Set([CONFIG_VARIABLE, ...ALL_SETTINGS.map(([name]) => variableOf(name))]);
  return Object.keys(env).filter((name) => /^SALTSCOPE_/.test(name) && !known.has(name) && !SERVICE_LINK.test(name));
}
