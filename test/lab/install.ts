// Installs every program of the lab up front. The lab also installs each one when it first needs it.
import {
  installCondaProgram,
  installEtcd3Client,
  installJaeger,
  installSalt,
  installSystemProgram,
  installVictoriaLogs,
  SYSTEM_PROGRAMS,
} from './programs.ts';
import { SALT_VERSIONS } from './versions.ts';

const started = Date.now();
const systemPrograms = Object.keys(SYSTEM_PROGRAMS) as (keyof typeof SYSTEM_PROGRAMS)[];
const installs = [
  installJaeger(),
  // After Jaeger, it finds Go's standard library compiled.
  installJaeger().then(installVictoriaLogs),
  ...SALT_VERSIONS.map(installSalt),
  installCondaProgram('etcd'),
  installEtcd3Client(),
  ...systemPrograms.map(installSystemProgram),
];

await Promise.all(
  installs.map(async (install) => {
    try {
      const path = await install;
      console.log(`Ready after ${Math.round((Date.now() - started) / 1000)} s: ${path}`);
    } catch (error) {
      console.error((error as Error).message);
      process.exitCode = 1;
    }
  }),
);
