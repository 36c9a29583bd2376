/** What a function's name says about it. Salt does not mark the functions that only read. */
import { namesOf, type SaltMap } from './values.ts';

/** Modules in which every function reads, but for those that `ACTING_VERB` names. */
const READING_MODULE =
  /^(?:test|sys|status|grains|pillar|config|mine|match|jobs|manage|cache|doc|survey|disk|ps|network|dnsutil|dig|smbios|defaults|slsutil|hashutil|minion|minions)$/;
const READING_VERB =
  /^(?:(?:get|list|show|is|has|check|search|read|find|info|status|version|latest|available)(?:_\w+)?|\w+_(?:exists|available|version|info|status|list)|exists|enabled|disabled|masked|missing|running|installed|active|items?|ls|keys|stats|owner|getent|getenforce|grep|contains\w*|diff|readdir|readlink|access|lstat|which\w*|freeze|ps|images|inspect\w*|finger\w*|print|name_match|envs|pwd|file_dict|file_roots|raw_cron|fstab|uptime|ping)$/;
const ACTING_VERB =
  /^(?:start|stop|restart|(?:force_)?reload|enable|disable|mask|unmask|reboot|shutdown|halt|poweroff|(?:re|un)?install|upgrade|remove|purge|add|create|delete|del(?:val|key)|set(?:vals?)?|append|clear|mount|umount|remount|p?kill|mod|wipe|format|resize2fs|key_regen|safe_accept|bootstrap)(?:_\w+)?$/;
/** Salt's own upkeep, which changes nothing on a node. */
const ALSO_READ =
  /^(?:mine\.\w+|saltutil\.(?:running|refresh_(?:grains|pillar|matchers)|pillar_refresh)|state\.event)$/;

function isReading(name: string): boolean {
  const [module = '', verb = ''] = name.split('.');
  if (ALSO_READ.test(name)) return true;
  if (ACTING_VERB.test(verb) && !READING_VERB.test(verb)) return false;
  return READING_MODULE.test(module) || READING_VERB.test(verb);
}

const MAX_REMEMBERED = 1000;
const remembered = new Map<string, boolean>();

/** Whether a function, or one of several between commas, may change something. One that is not known to read may. */
export function acts(name: string): boolean {
  let known = remembered.get(name);
  if (known === undefined) {
    if (remembered.size >= MAX_REMEMBERED) remembered.clear();
    remembered.set(name, (known = !name.split(',').every(isReading)));
  }
  return known;
}

/** Whether a function is known to act, so that `false` is its way to fail. From any other, `false` can be an answer. */
export const failsWithFalse = (name: string): boolean => acts(name) && ACTING_VERB.test(name.split('.')[1] ?? '');

/** The packages or the service that a call is for, between commas. */
export function subjectOf(name: string, positional: readonly unknown[], keywords: SaltMap): string | undefined {
  if (!/^(?:pkg|service)\.\w+$/.test(name)) return undefined;
  // The first argument of these is a repository, a key, a path or a flag.
  if (/repo|key|owner|refresh_db|list_|^pkg\.(?:upgrade|autoremove|clean\w*)$/.test(name)) positional = [];
  const listed = Array.isArray(keywords.pkgs) ? (keywords.pkgs as unknown[]) : [keywords.pkgs];
  // An entry of `pkgs` is a name, or a map from a name to a version.
  const names = listed.flatMap((each) => (each && typeof each === 'object' ? Object.keys(each) : namesOf(each)));
  const given = names.length > 0 ? names : /repo|key/.test(name) ? [] : namesOf(keywords.name ?? positional[0]);
  return given.slice(0, 50).join(',') || undefined;
}

/** `kernelpkg.latest_active` reports a reboot, and `chocolatey.source_present` a source, in the shape of a package. */
export const CHANGES_PACKAGES =
  /^(?:pkg\.\w+|kernelpkg\.(?:latest_installed|upgrade|remove|cleanup)|(?:pip|chocolatey)\.(?:(?:un)?install|upgrade|update|remove|uptodate)(?:e?d)?)$/;
