import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fixture } from '../../../support/cli.ts';
import { replayed } from '../../../support/replayed.ts';

const leavesOf = (node) => (node.nodes ? node.nodes.flatMap(leavesOf) : [node]);

test('a return in a dump of etcd that is not JSON is reported, and its node is no success', async () => {
  const dump = JSON.parse(readFileSync(fixture('saved-forms/etcd-v2-keys.json'), 'utf8'));
  const leaves = leavesOf(dump.node);
  const loadOf = (key) => leaves.find((other) => other.key === key.replace(/web2\/return$/, '.load.p'))?.value;
  const broken = leaves.find(({ key }) => key.endsWith('/web2/return') && !loadOf(key)?.includes('"id": "web2"'));
  const jid = broken.key.split('/').at(-3);
  broken.value = '{"CANARY';
  const { forest, stderr } = await replayed(JSON.stringify(dump));
  expect(stderr).toContain(broken.key);
  expect(stderr).not.toContain('CANARY');
  const node = forest.children(forest.job(jid), 'node').find(({ name }) => name === 'web2');
  expect(node.attributes['salt.result']).not.toBe('success');
});
