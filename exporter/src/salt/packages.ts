/** Reads packages and their versions from what Salt's package modules and states give. An unknown shape gives none. */
import type { PackageChange, PackageManager, ReturnContents } from './facts.ts';
import { acts, CHANGES_PACKAGES } from './functions.ts';
import type { Policy } from './policy.ts';
import { isTruthy, mapOf, nameOf, type SaltMap, textOf } from './values.ts';

type Scrub = (text: string) => string;

/** A full TeX Live makes a system of about 10,000 packages. */
const MAX_PACKAGES = 20_000;
const MAX_OUTPUT_LENGTH = 2_000_000;
/** Holds, and dpkg's selections, come in the fields of versions. */
const SELECTION = /^(?:hold|install|deinstall|purge|locked|unlocked)$/;
const LISTING = 'pkg.list_pkgs';
/** Any other argument of `pkg.list_pkgs`, such as `removed` or `root`, lists something else than what is installed. */
const LISTS_INSTALLED = /^(?:__\w+|versions_as_list|attr|use_context|saltenv|refresh|include_\w+)$/;
/** A module that fails halfway prints its changes into the error. */
const PRINTED_CHANGE = /^( +)(\S+):\n\1 {4}-{10}\n\1 {4}new:\n(?:\1 {8}(.*)\n)?\1 {4}old:(?:\n\1 {8}(.*))?$/gm;

/** Whether a plain job of this function, or of one of several between commas, can change packages. */
export const changesPackages = (name: string): boolean =>
  name.split(',').some((each) => CHANGES_PACKAGES.test(each) && acts(each));

/** One version: text, or with `attr` and `diff_attr` a record. `pkg.installed` adds a hold on a second line. */
function oneVersion(value: unknown): string | undefined {
  if (typeof value === 'boolean') return undefined;
  const record = typeof value === 'string' ? undefined : mapOf(value);
  const text = nameOf(record ? record.version : value);
  if (text === undefined) return undefined;
  if (!record) return text.includes('\n') ? text.slice(0, text.indexOf('\n')) : text;
  const [epoch, release] = [nameOf(record.epoch), nameOf(record.release)];
  return (epoch && epoch !== '0' ? `${epoch}:` : '') + text + (release ? `-${release}` : '');
}

/** Several versions, as of a kernel, have commas between. It is empty for none, and undefined for what is no version. */
function versionOf(value: unknown): string | undefined {
  if (value === null) return '';
  if (!Array.isArray(value)) {
    const version = oneVersion(value);
    return SELECTION.test(version ?? '') ? undefined : version;
  }
  const versions = value.map(oneVersion);
  return versions.includes(undefined) ? undefined : [...new Set(versions)].join(',');
}

/** `{name: {old, new}}`, which every package module makes by comparing two lists of what is installed. */
function compared(changes: SaltMap = {}): PackageChange[] {
  const found: PackageChange[] = [];
  for (const name in changes) {
    const change = mapOf(changes[name]);
    const old = versionOf(change?.old);
    const now = versionOf(change?.new);
    if (old !== undefined && now !== undefined && (old || now)) found.push({ name, old, new: now });
  }
  return found;
}

function ofSystem(value: unknown): PackageChange[] {
  const text = textOf(value)?.slice(0, MAX_OUTPUT_LENGTH);
  if (text?.includes('\nchanges:\n')) {
    const printed = [...text.matchAll(PRINTED_CHANGE)].map(([, , name, now = '', old = '']) => [
      name,
      { old, new: now },
    ]);
    return compared(Object.fromEntries(printed) as SaltMap);
  }
  const changes = mapOf(value) ?? {};
  const found = compared(changes);
  if (found.length > 0) return found;
  // apt's `purge` has `installed` and `removed`, where the latter is about packages of which only settings were left.
  const purged = compared(mapOf(changes.removed)).filter((each) => each.new === '');
  const inner = [changes.installed, changes.upgrades, changes.changes].flatMap((each) => compared(mapOf(each)));
  return [...new Map([...purged, ...inner].map((each) => [each.name, each])).values()];
}

/** pip's states do not say which version there was before. Its module gives pip's own output. */
function ofPip(value: unknown): PackageChange[] {
  const changes = mapOf(value) ?? {};
  const found = new Map<string, PackageChange>();
  const add = (name: string, old: string | null, now: string): void => {
    const key = name.toLowerCase().replaceAll(/[_.]/g, '-');
    found.set(key, { name: key, old: found.get(key)?.old ?? old, new: now });
  };
  for (const { name, old, new: now } of compared(mapOf(changes.changes))) add(name, old, now);
  for (const key in changes) {
    const [, name, version] = /^(\w[\w.-]*)(?:==(\d[\w.!+-]*)$|[<>=!~ []|$)/.exec(key) ?? [];
    if (name && version && changes[key] === 'Installed') add(name, null, version);
    else if (name && changes[key] === 'Removed') add(name, null, '');
  }
  const output = textOf(changes.stdout)?.slice(-MAX_OUTPUT_LENGTH) ?? '';
  for (const [, removed, list] of output.matchAll(/^ *Successfully (un)?installed (.+)$/gm)) {
    for (const word of list!.split(' ')) {
      const [, name, version] = /^(.+)-(\d[^-]*)$/.exec(word.slice(0, 200)) ?? [];
      if (name && version) add(name, removed ? version : null, removed ? '' : version);
    }
  }
  return [...found.values()];
}

/** chocolatey's module gives choco's own output, which has a package's version on one line and its result on a later one. */
function ofChocolatey(value: unknown): PackageChange[] {
  const output = textOf(value)?.slice(0, MAX_OUTPUT_LENGTH);
  if (output === undefined) return ofSystem(value);
  // A line with a result may have the name in lower case.
  const byName = (line: RegExp): Map<string, { name: string; version: string }> =>
    new Map(
      [...output.matchAll(line)].map(([, name, version]) => [name!.toLowerCase(), { name: name!, version: version! }]),
    );
  const [before, handled] = [byName(/^You have (\S+) v(\d\S*) installed\./gm), byName(/^(\S+) v(\d\S*)/gm)];
  const results = /^ (?:The (?:install|upgrade) of (\S+) was successful|(\S+) has been successfully uninstalled)\./gm;
  return [...output.matchAll(results)].flatMap(([, installed, removed]): PackageChange | [] => {
    const key = (installed ?? removed!).toLowerCase();
    const { name = installed ?? removed!, version } = handled.get(key) ?? {};
    if (removed) return { name, old: version ?? null, new: '' };
    return version ? { name, old: before.get(key)?.version ?? null, new: version } : [];
  });
}

/** `kernelpkg.remove` and `cleanup` name what they removed, with no versions. */
function ofKernel(value: unknown): PackageChange[] {
  const { removed } = mapOf(value) ?? {};
  if (!Array.isArray(removed)) return ofSystem(value);
  return removed.flatMap((name) => (typeof name === 'string' ? { name, old: null, new: '' } : []));
}

const READERS: Record<string, typeof ofSystem> = {
  pkg: ofSystem,
  kernelpkg: ofKernel,
  pip: ofPip,
  chocolatey: ofChocolatey,
};

/** The packages that a function changed, from a module's return or a state's `changes`. */
export function packagesChangedBy(name: string, value: unknown, scrub: Scrub): PackageChange[] {
  if (!CHANGES_PACKAGES.test(name)) return [];
  const module = name.slice(0, name.indexOf('.'));
  const found = READERS[module]!(value);
  const manager = module === 'pip' || module === 'chocolatey' ? (module satisfies PackageManager) : undefined;
  return found.slice(0, MAX_PACKAGES).map(({ name, old, new: now }) => {
    const change: PackageChange = { name: scrub(name), old: old && scrub(old), new: scrub(now) };
    if (manager) change.manager = manager;
    return change;
  });
}

/** The same, from the returns of several functions by name. `module.run` lets a name end in `:tag`. */
export const packagesChangedByEach = (returns: SaltMap | undefined, scrub: Scrub): PackageChange[] =>
  Object.entries(returns ?? {}).flatMap(([name, value]) => packagesChangedBy(name.split(':')[0]!, value, scrub));

function listsInstalled(given: unknown): boolean {
  const isHarmless = (key: string, value: unknown): boolean => LISTS_INSTALLED.test(key) || !isTruthy(value);
  return (Array.isArray(given) ? given : []).every((argument: unknown, position) => {
    const [, key, value] = /^(\w+)=(.*)$/s.exec(textOf(argument) ?? '') ?? [];
    if (key) return isHarmless(key, !/^false$/i.test(value!));
    const keywords = mapOf(argument);
    return keywords ? Object.entries(keywords).every((pair) => isHarmless(...pair)) : position === 0 || !argument;
  });
}

/** What is missing from a list is not installed, so one entry of an unknown shape discards it all. */
function listed(value: unknown, scrub: Scrub): PackageChange[] {
  const installed = mapOf(value) ?? {};
  const found: PackageChange[] = [];
  for (const name in installed) {
    const version = versionOf(installed[name]);
    if (version === undefined || found.length >= MAX_PACKAGES) return [];
    // Windows has programs with no version.
    found.push({ name: scrub(name), old: null, new: scrub(version || 'Not Found') });
  }
  return found.some((each) => /\d/.test(each.new)) ? found : [];
}

/** What a plain job's return says of packages. `given` is its arguments, or null where they are not known. */
export function packageContents(
  name: string,
  value: unknown,
  given: unknown,
  policy: Policy,
): ReturnContents | undefined {
  if (!/(?:pkg|pip|chocolatey)\./.test(name)) return undefined;
  const scrub: Scrub = (text) => policy.name(text)!;
  const isCompound = name.includes(',');
  let list: PackageChange[] = [];
  if (isCompound) list = packagesChangedByEach(mapOf(value), scrub);
  else if (acts(name)) list = packagesChangedBy(name, value, scrub);
  if (list.length > 0) return { packages: { list, isListing: false } };

  // A compound job has a list of arguments for each function, and returns by function.
  const at = name.split(',').indexOf(LISTING);
  const [own, returned] = isCompound ? [(given as unknown[] | null)?.[at], mapOf(value)?.[LISTING]] : [given, value];
  if (at >= 0 && given !== null && listsInstalled(own)) list = listed(returned, scrub);
  return list.length > 0 ? { packages: { list, isListing: true } } : undefined;
}
