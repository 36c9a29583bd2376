import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createProgram } from '../../../exporter/src/cli/program.ts';
import { ALL_SETTINGS, variableOf } from '../../../exporter/src/settings/table.ts';
import { bashCompletion } from '../../../release/completion.ts';
import { manPage } from '../../../release/man-page.ts';
import { missingOnRhel8, parseLinkage } from '../../../release/native-code.ts';

const program = createProgram();

test.each([
  [['ex'], 'explain'],
  [['run', '--data'], '--data-dir'],
  [['replay', '-o', 'otlp'], 'otlp otlp-json'],
  [['replay', '--output', '=', 't'], 'tree'],
  [['replay', '--output', '='], 'tree otlp otlp-json'],
  [['replay', 'dem'], 'paths'],
  [['run', '--config', ''], 'paths'],
  [['run', '--listen', ''], ''],
  [['nonsense', ''], ''],
])('bash completes %j with "%s"', (words, expected) => {
  const script = `${bashCompletion(program)}
    compopt() { echo paths; }
    COMP_WORDS=(saltscope "$@") COMP_CWORD=$#; _saltscope; echo "\${COMPREPLY[*]}"`;
  expect(execFileSync('bash', ['-s', '--', ...words], { input: script, encoding: 'utf8' }).trim()).toBe(expected);
});

test('the man page has every flag and every secret', () => {
  const terms = [...manPage(program, new Date()).matchAll(/^\.TP\n(.*)/gm)].join(' ').replaceAll('\\-', '-');
  const names = [
    ...program.commands.flatMap(({ options }) => options.map(({ long }) => long)),
    ...ALL_SETTINGS.filter(([, { secret }]) => secret).map(([name]) => variableOf(name)),
  ];
  expect(names.filter((name) => name !== '--config' && !terms.includes(name))).toEqual([]);
});

test('native code may need only what RHEL 8 has', () => {
  const linkage = parseLinkage(`
  Machine:                           Advanced Micro Devices X86-64
 0x0000000000000001 (NEEDED)             Shared library: [libatomic.so.1]
 0x0000000000000001 (NEEDED)             Shared library: [libc.so.6]
Version definition section '.gnu.version_d' contains 1 entry:
  000000: Rev: 1  Flags: BASE  Index: 1  Cnt: 1  Name: addon.node
Version needs section '.gnu.version_r' contains 2 entries:
  0x0010:   Name: GLIBC_2.3.4  Flags: none  Version: 2
  0x0020:   Name: GLIBC_2.28  Flags: none  Version: 3
  0x0030:   Name: GLIBC_2.29  Flags: none  Version: 4
  0x0040:   Name: GLIBC_ABI_DT_RELR  Flags: none  Version: 5
  0x0060:   Name: GLIBCXX_3.4.9  Flags: none  Version: 6
  0x0070:   Name: GLIBCXX_3.4.26  Flags: none  Version: 7`);
  expect(linkage.machine).toBe('X86-64');
  expect(missingOnRhel8(linkage)).toEqual(['libatomic.so.1', 'GLIBC_2.29', 'GLIBC_ABI_DT_RELR', 'GLIBCXX_3.4.26']);
});
