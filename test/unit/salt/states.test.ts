import { expect, test } from 'vitest';
import { replayed } from '../../support/replayed.ts';

test('the states that `names:` makes of one ID show their names, and other states only their ID', async () => {
  const state = (key, order, result = true) => {
    const [, id, name] = key.split('_|-');
    return [
      key,
      { __id__: id, name, result, comment: result ? '' : 'No such package', changes: {}, __run_num__: order },
    ];
  };
  const states = [
    state('pkg_|-tools_|-git_|-installed', 0),
    state('pkg_|-tools_|-jqq_|-installed', 1, false),
    state('file_|-tools_|-/etc/tools_|-managed', 2),
    state('file_|-motd_|-/etc/motd_|-managed', 3),
  ];
  const { forest } = await replayed(JSON.stringify({ web1: Object.fromEntries(states) }));
  expect(forest.ofKind('state').map(({ name, attributes }) => [name, attributes['salt.state.id']])).toEqual([
    ['tools (git)', 'tools'],
    ['tools (jqq)', 'tools'],
    ['tools', 'tools'],
    ['motd', 'motd'],
  ]);
  expect(JSON.stringify(forest.ofKind('node'))).toContain('tools (jqq): No such package');
});
