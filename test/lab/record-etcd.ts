// Records the keys that Salt 3007 writes to etcd's API v3 during one orchestration, and what its trace must hold.
import { writeFileSync } from 'node:fs';
import { saltOptionsForEtcd, startEtcd } from './etcd.ts';
import { fetchJson } from './loopback.ts';
import { expectedOf } from './recording/expected.ts';
import { SCENARIOS } from './recording/scenarios.ts';
import { startSalt } from './salt.ts';

const save = (name: string, value: unknown, indent?: number): void =>
  writeFileSync(
    new URL(`../saved-forms/salt-3007/${name}`, import.meta.url),
    JSON.stringify(value, null, indent) + '\n',
  );

const etcd = await startEtcd();
const salt = await startSalt({ ...(await saltOptionsForEtcd(etcd, 3)), api: false });
try {
  const bus = await salt.tapBus();
  await SCENARIOS['failing-rollback']!.play(salt, bus);
  bus.close();
  const range = { key: btoa('/salt/return/'), range_end: btoa('/salt/return0') };
  save(
    'etcd-v3-dump.json',
    await fetchJson(`${etcd.url}/v3/kv/range`, { method: 'POST', body: JSON.stringify(range) }),
  );
  save('etcd-v3-dump.expected.json', { input: 'etcd-v3-dump.json', ...expectedOf(bus.events()), events: {} }, 2);
} finally {
  await Promise.all([salt.stop(), etcd.stop()]);
}
