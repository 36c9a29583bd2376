// The shapes are those of Salt 3006's modules and states. The packages are made up.
import { expect, test } from 'vitest';
import { readable } from '../../../exporter/src/salt/error-text.ts';
import { packageContents, packagesChangedBy } from '../../../exporter/src/salt/packages.ts';
import { Policy } from '../../../exporter/src/salt/policy.ts';
import { readMinionReturn } from '../../../exporter/src/salt/states.ts';

const brief = (packages) => packages.map(({ name, old, new: now }) => [name, old, now]);
const UPGRADE = { curl: { old: '7.1', new: '7.2' } };
const CURL = [['curl', '7.1', '7.2']];
const HELD = { curl: { name: 'curl', changes: { old: 'install', new: 'hold' }, result: true, comment: '' } };
const HALFWAY = `ERROR: Problem encountered upgrading packages. Additional info follows:

changes:
    ----------
    curl:
        ----------
        new:
            7.2
        old:
            7.1
    jq:
        ----------
        new:
            1.6
        old:
result:
    ----------
    retcode:
        100`;

const CHOCO = [
  'Chocolatey v2.2.2',
  'curl v8.5.0 is the latest version available based on your source(s).',
  'You have git.install v2.39.0 installed. Version 2.43.0 is available based on your source(s).',
  'git.install v2.43.0 [Approved]',
  ' The upgrade of git.install was successful.',
  'jq v1.7',
  ' The install of jq was successful.',
  'vlc v3.0.20 [Approved]',
  'The upgrade of vlc was NOT successful.',
  '7zip v23.1.0',
  ' 7zip has been successfully uninstalled.',
].join('\r\n');

test.for<[string, string, unknown, unknown[]]>([
  ['an upgrade', 'pkg.upgrade', UPGRADE, CURL],
  [
    'diff_attr records',
    'pkg.install',
    { zstd: { old: '', new: [{ epoch: '2', version: '1.5', release: '3', arch: 'x86_64' }] } },
    [['zstd', '', '2:1.5-3']],
  ],
  ['an upgrade that is then held', 'pkg.installed', { curl: { old: '7.1\ninstall', new: '7.2\nhold' } }, CURL],
  ['a hold by apt', 'pkg.installed', { curl: { old: 'install', new: 'hold' } }, []],
  ['the end of a hold by yum', 'pkg.installed', { curl: { old: 'hold', new: '' } }, []],
  ['pkg.held', 'pkg.held', HELD, []],
  ['a download', 'pkg.downloaded', { curl: { old: '', new: { '7.2': { path: '/var/cache/curl.rpm' } } } }, []],
  [
    "apt's purge",
    'pkg.purge',
    { installed: { curl: { old: '7.1', new: '' } }, removed: { jq: { old: '', new: '1.6' } } },
    [['curl', '7.1', '']],
  ],
  ['Windows', 'pkg.install', { ...UPGRADE, git: { 'install status': 'task started' }, x: 'Unable to locate' }, CURL],
  ['an upgrade that failed halfway', 'pkg.upgrade', HALFWAY, [...CURL, ['jq', '', '1.6']]],
  ['a new kernel', 'kernelpkg.upgrade', { upgrades: UPGRADE, active: '6.1.0' }, CURL],
  ['a removed kernel', 'kernelpkg.cleanup', { removed: ['linux-image-6.1'] }, [['linux-image-6.1', null, '']]],
  ['a reboot into a kernel', 'kernelpkg.latest_active', { kernel: { old: '6.1', new: '6.2' } }, []],
  ["chocolatey's sources", 'chocolatey.source_present', UPGRADE, []],
  [
    "pip's state",
    'pip.installed',
    { 'PyYAML==6.0': 'Installed', 'git+x==???': 'Installed' },
    [['pyyaml', null, '6.0']],
  ],
  ['a removal by pip', 'pip.removed', { six: 'Removed' }, [['six', null, '']]],
  [
    "pip's output",
    'pip.install',
    { retcode: 0, stdout: '  Successfully uninstalled a_b-1.0\nSuccessfully installed a-b-2.0 six-1.16.0' },
    [
      ['a-b', '1.0', '2.0'],
      ['six', null, '1.16.0'],
    ],
  ],
  [
    "choco's output",
    'chocolatey.upgrade',
    CHOCO,
    [
      ['git.install', '2.39.0', '2.43.0'],
      ['jq', null, '1.7'],
      ['7zip', '23.1.0', ''],
    ],
  ],
  [
    "the letter case of choco's names and versions",
    'chocolatey.install',
    'GoogleChrome v1.2-RC1 [Approved]\r\n The install of googlechrome was successful.',
    [['GoogleChrome', null, '1.2-RC1']],
  ],
  ['an unknown shape', 'pkg.install', { a: { old: true, new: false }, b: { new: '1' }, c: ['1'], d: '2' }, []],
])('reads %s', ([, name, value, expected]) => {
  expect(brief(packagesChangedBy(name, value, (text) => text))).toEqual(expected);
});

test.for([
  ['upgrade', { 'pkg.upgrade': UPGRADE, 'cmd.run': UPGRADE }],
  ['pkg.upgrade', { ret: UPGRADE }],
] as const)('finds the packages of module.run named %s', ([name, changes]) => {
  const state = { name, changes, result: true, comment: '', __run_num__: 0, __id__: 'up', __sls__: 'patch' };
  const { columns } = readMinionReturn({ return: { [`module_|-up_|-${name}_|-run`]: state } }, true, new Policy());
  expect(brief(columns!(undefined, 1e15).details[0]!.packages)).toEqual(CURL);
});

test.for([
  [
    `${HALFWAY}\n    stderr:\n        E: no space\n        E: dpkg failed\n    stdout:\n        Get:1`,
    'E: no space E: dpkg failed',
  ],
  [`${HALFWAY}\nerrors:\n    - E: Unable to locate package jq`, 'E: Unable to locate package jq'],
  [HALFWAY, 'result: retcode: 100'],
])("a failed upgrade's reason is its error, and not the list of its changes: %#", ([text, error]) => {
  expect(readable(text, new Policy().scrubber)).toBe(`ERROR: Problem encountered upgrading packages. ${error}`);
});

test('reads a plain chocolatey job', () => {
  expect(packageContents('chocolatey.install', CHOCO, [], new Policy())!.packages!.list[1]).toEqual({
    name: 'jq',
    old: null,
    new: '1.7',
    manager: 'chocolatey',
  });
});

test('takes a listing only if it is of all that is installed', () => {
  const read = (value: unknown, given: unknown) => packageContents('pkg.list_pkgs', value, given, new Policy());
  expect(
    brief(read({ kernel: ['5.1', '5.2'] }, [{ versions_as_list: true, __kwarg__: true }])!.packages!.list),
  ).toEqual([['kernel', null, '5.1,5.2']]);
  for (const given of [[{ removed: true }], ['removed=True'], [false, true], [{ root: '/mnt' }], null])
    expect(read({ curl: '7.1' }, given)).toBeUndefined();
  for (const value of [{}, 'not available', { curl: '7.1', jq: { odd: 1 } }, { error: 'locked' }])
    expect(read(value, [])).toBeUndefined();
});

test('takes a listing from a compound job, by the arguments of its own function', () => {
  const value = { 'test.ping': true, 'pkg.list_pkgs': { curl: '7.1' } };
  const read = (given: unknown) => packageContents('test.ping,pkg.list_pkgs', value, given, new Policy())?.packages;
  expect(read([[], []])).toEqual({ list: [{ name: 'curl', old: null, new: '7.1' }], isListing: true });
  expect(read([[], [{ removed: true }]])).toBeUndefined();
});
