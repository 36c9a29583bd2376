import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { at, openHistory, stateRun } from '../../support/history/fixtures.ts';

const folder = mkdtempSync(join(tmpdir(), 'saltscope-views-'));
afterAll(() => rmSync(folder, { recursive: true }));

const path = join(folder, 'history.db');
const packages = [{ name: 'nginx', old: '1.22', new: '1.24' }];
const { database } = openHistory(
  [
    stateRun(1, { nginx: { outcome: 'changed', millis: 1500, changed: ['nginx'], packages }, motd: 'failed' }),
    stateRun(2, { nginx: 'unchanged', motd: 'failed' }, { time: (at(2) + 123) * 1000 + 999 }),
    stateRun(3, { motd: 'would_change', cron: 'failed' }, { dry: true }),
  ],
  path,
);

const clients = { libsql: (sql: string) => database.prepare(sql).all() } as Record<string, (sql: string) => unknown>;
if (!spawnSync('sqlite3', ['-version']).error) {
  clients.sqlite3 = (sql) =>
    JSON.parse(execFileSync('sqlite3', ['-readonly', '-json', path, sql], { encoding: 'utf8' }));
}

describe.each(Object.entries(clients))('in %s, the view', (_name, select) => {
  const who = (jid) => ({ node: 'web1', master: 'main', run: jid, jid, user: 'root', trace_id: `trace-${jid}` });
  const state = (id) => ({ sls: 'base', state: id, function: 'file.managed', name: `/etc/${id}` });

  it('changes has each change of a real run', () => {
    expect(select('SELECT * FROM changes')).toEqual([
      {
        time: '2026-01-01 01:00:00.000',
        ...who('j1'),
        result: 'success',
        ...state('nginx'),
        changed: '["nginx"]',
        packages: JSON.stringify(packages),
        seconds: 1.5,
      },
    ]);
  });

  it("failures has each failure, with a time that SQLite's own compare with", () => {
    expect(
      select("SELECT * FROM failures WHERE time > datetime('2026-01-01 03:00', '-90 minutes') ORDER BY time"),
    ).toEqual([
      {
        time: '2026-01-01 02:00:00.123',
        ...who('j2'),
        dry: 0,
        ...state('motd'),
        cause: 'failed_state',
        reason: 'motd broke',
        seconds: 0.01,
      },
      expect.objectContaining({ state: 'cron', dry: 1 }),
    ]);
  });

  it('drift has one row for each state that is out of line', () => {
    expect(select('SELECT * FROM drift')).toEqual([
      {
        time: '2026-01-01 02:00:00.123',
        ...who('j2'),
        ...state('motd'),
        kind: 'failing',
        since: '2026-01-01 01:00:00.000',
        reason: 'motd broke',
      },
    ]);
  });
});
