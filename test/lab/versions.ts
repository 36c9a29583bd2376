/** The Salt release that the lab installs for each supported series. */
export const SALT_RELEASES = { '3006': '3006.30', '3007': '3007.17', '3008': '3008.6' } as const;

/** A supported Salt series. */
export type SaltVersion = keyof typeof SALT_RELEASES;

/** Every supported Salt series, oldest first. */
export const SALT_VERSIONS = Object.keys(SALT_RELEASES) as SaltVersion[];

/** The series that the lab starts unless told otherwise. */
export const DEFAULT_SALT_VERSION: SaltVersion = '3007';

/** Salt runs on conda-forge's Python, which is optimised. On one that pyenv has built, it takes a quarter more CPU. */
export const SALT_PYTHON = 'python=3.11';

/** The PyPI packages that Salt's etcd returner needs for API v3. */
export const ETCD3_CLIENT_PACKAGES = ['etcd3-py==0.1.6', 'semantic-version==2.10.0', 'six==1.17.0'];

/** The version of Jaeger's Go module, whose `cmd/jaeger` is Jaeger 2. */
export const JAEGER_MODULE_VERSION = 'v1.75.0';

/** The version of VictoriaLogs' Go module. */
export const VICTORIA_LOGS_VERSION = 'v1.52.2';

/** The conda-forge package behind each program. etcd 3.6 no longer has the v2 API that Salt's returner speaks. */
export const CONDA_PACKAGES = {
  etcd: 'etcd=3.4',
  'kube-apiserver': 'kubernetes-server=1.34',
  'docker-compose': 'docker-compose=5',
} as const;
