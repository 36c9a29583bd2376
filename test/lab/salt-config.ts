import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse, stringify } from 'yaml';
import { freePort, LOOPBACK } from './loopback.ts';

/** The lab's tree of SLS files. */
export const SLS_DIR = fileURLToPath(new URL('salt', import.meta.url));

const MASTER_FRAGMENTS_DIR = fileURLToPath(new URL('master.d', import.meta.url));

/** Settings of a Salt master or minion, as in its YAML file. */
export type SaltConfig = Record<string, unknown>;

/** One minion: its id, its `role` grain (by default the id without its digits), and what sets it apart. */
export interface MinionSpec {
  id: string;
  role?: string;
  env?: Record<string, string>;
  config?: SaltConfig;
}

const PORT_SETTINGS = [
  'publish_port',
  'ret_port',
  'tcp_master_pub_port',
  'tcp_master_pull_port',
  'tcp_master_publish_pull',
  'tcp_master_workers',
] as const;

/** The ports of one master, by the name of their setting. */
export type MasterPorts = Record<(typeof PORT_SETTINGS)[number], number>;

export async function allocateMasterPorts(): Promise<MasterPorts> {
  const ports: Partial<MasterPorts> = {};
  for (const setting of PORT_SETTINGS) ports[setting] = await freePort();
  return ports as MasterPorts;
}

function ownFolders(root: string): SaltConfig {
  return {
    user: userInfo().username,
    root_dir: root,
    pki_dir: join(root, 'pki'),
    cachedir: join(root, 'cache'),
    sock_dir: join(root, 'sock'),
  };
}

/** Otherwise each of Salt's processes and commands starts a dozen programs to learn about the machine. */
const CACHED_GRAINS = { grains_cache: true, grains_cache_expiration: 86_400 };

/** The settings in `master.d`, and those that keep a master inside `root` and on loopback. */
export function masterSettings(root: string, ports: MasterPorts, extraFileRoots: string[]): SaltConfig {
  const fragments = readdirSync(MASTER_FRAGMENTS_DIR)
    .sort()
    .map((name) => parse(readFileSync(join(MASTER_FRAGMENTS_DIR, name), 'utf8')) as SaltConfig);
  const fileRoots = [...extraFileRoots, SLS_DIR];
  return {
    ...fragments.reduce((all, fragment) => ({ ...all, ...fragment }), {}),
    ...ownFolders(root),
    ...ports,
    ...CACHED_GRAINS,
    interface: LOOPBACK,
    file_roots: { base: fileRoots },
    pillar_roots: { base: [join(root, 'pillar')] },
    // Saves a `saltutil.sync_states` on the master before the first orchestration.
    states_dirs: fileRoots.map((dir) => join(dir, '_states')),
  };
}

/** Settings for a minion inside `root` that finds its master again within a second or two. */
export function minionSettings(root: string, ports: MasterPorts, { id, role }: MinionSpec): SaltConfig {
  return {
    ...ownFolders(root),
    ...CACHED_GRAINS,
    id,
    master: LOOPBACK,
    master_port: ports.ret_port,
    publish_port: ports.publish_port,
    grains: { role: role ?? id.replace(/\d+$/, '') },
    enable_fqdns_grains: false,
    enable_gpu_grains: false,
    mine_enabled: false,
    acceptance_wait_time: 1,
    random_reauth_delay: 1,
    recon_default: 200,
    recon_max: 800,
    recon_randomize: false,
  };
}

/** Writes the file `name` into the folder that Salt's `--config-dir` will name. */
export function writeSaltConfig(configDir: string, name: 'master' | 'minion', config: SaltConfig): void {
  mkdirSync(configDir, { recursive: true });
  writeFileSync(join(configDir, name), stringify(config, { version: '1.1', aliasDuplicateObjects: false }));
}
