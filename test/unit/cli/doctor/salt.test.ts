import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkMasterSettings } from '../../../../exporter/src/cli/doctor/salt.ts';
import { makeTempDir } from '../../../lab/processes.ts';

const [TORNADO, CHERRYPY] = ['rest_tornado: {port: 8000}\n', 'rest_cherrypy: {port: 8001}\n'];
const REQUIRED = { level: 'note', fix: expect.stringContaining('rest_cherrypy is required') };

test.each([
  ['no salt-api', 'state_events: True\n', []],
  ['rest_tornado', TORNADO, [REQUIRED]],
  ['rest_tornado, and a rest_cherrypy with no port', `${TORNADO}rest_cherrypy: {debug: True}\n`, [REQUIRED]],
  ['rest_cherrypy', CHERRYPY, [{ level: 'ok', found: 'rest_cherrypy is configured' }]],
  ['both', TORNADO + CHERRYPY, [{ level: 'ok', found: expect.stringContaining("do not use rest_tornado's port") }]],
])('the salt-api check of a master with %s', async (_name, config, expected) => {
  const dir = makeTempDir('salt-config');
  writeFileSync(join(dir, 'master'), config);
  expect((await checkMasterSettings(dir)).filter(({ subject }) => subject === 'salt-api')).toMatchObject(expected);
});
