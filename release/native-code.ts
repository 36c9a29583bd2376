/** Reads what native code needs of the system, and holds that to what RHEL 8 has. */
import { readFileSync } from 'node:fs';
import { type Architecture, ARCHITECTURES } from './node.ts';
import { run } from './programs.ts';

/** The newest symbol versions in RHEL 8's glibc, libstdc++ and libgcc. */
const NEWEST: Record<string, string> = { GLIBC: '2.28', GLIBCXX: '3.4.25', CXXABI: '1.3.11', GCC: '7.0.0' };
/** The libraries of those three, which are all that the packages depend on. */
const SYSTEM_LIBRARY = /^(?:lib(?:c|m|dl|rt|pthread|stdc\+\+|gcc_s)|ld-linux-[\w-]+)\.so\.\d$/;

/** What a program or a native module is linked against. */
export interface Linkage {
  machine: string;
  libraries: string[];
  /** Such as `GLIBC_2.28`. */
  versions: string[];
}

/** Parses the output of `readelf --file-header --dynamic --version-info`. */
export function parseLinkage(report: string): Linkage {
  const all = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, found]) => found!);
  return {
    machine: /Machine:.* (\S+)$/m.exec(report)?.[1] ?? '',
    libraries: all(report, /\(NEEDED\).*\[(.+)\]/g),
    versions: all(report.split('Version needs section')[1] ?? '', /Name: (\S+)/g),
  };
}

/** A file's linkage, or undefined if it is not for Linux with glibc on this processor. */
export function linkageOf(path: string, arch: Architecture): Linkage | undefined {
  if (readFileSync(path).toString('latin1', 0, 4) !== '\x7fELF') return undefined;
  const linkage = parseLinkage(run('readelf', ['--wide', '--file-header', '--dynamic', '--version-info', path]));
  return linkage.machine === ARCHITECTURES[arch].machine && linkage.libraries.includes('libc.so.6')
    ? linkage
    : undefined;
}

/** The libraries and symbol versions that RHEL 8 lacks. */
export function missingOnRhel8({ libraries, versions }: Linkage): string[] {
  const isThere = (name: string): boolean => {
    const [, family = '', version = ''] = /^([A-Z]+)_([\d.]+)$/.exec(name) ?? [];
    return family in NEWEST && version.localeCompare(NEWEST[family]!, 'en', { numeric: true }) <= 0;
  };
  return [...libraries.filter((name) => !SYSTEM_LIBRARY.test(name)), ...versions.filter((name) => !isThere(name))];
}
