/** The tables of packages, and their view. */
import { KEYS_JSON } from '../tables/changed-keys.ts';

/** What a row of `history_packages` says. */
export const REPORT = {
  /** A dry run would change these. */
  dry: 0,
  changed: 1,
  /** These differ from the node's listing before. */
  differed: 2,
  /** These are all of the system's packages. Only a node's first and latest listing are kept whole. */
  listed: 3,
} as const;

/** In a set's text, a character's code is this much more than the step from one id to the next. */
export const STEP_OFFSET = 47;
/** This step leads on by one less, and is no member. Much longer ones would be surrogates. */
export const LONG_STEP = 50_000;

export const PACKAGE_TABLES = `
-- "old" is null where Salt does not say. "base" is the name without the machine's own architecture.
CREATE TABLE IF NOT EXISTS history_package_versions (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, manager TEXT NOT NULL, old TEXT, new TEXT NOT NULL, base TEXT NOT NULL,
  used_until INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS history_package_versions_by_name ON history_package_versions (name, new);
CREATE INDEX IF NOT EXISTS history_package_versions_by_use ON history_package_versions (used_until);

-- Rows of history_package_versions, which many nodes share: see sets.ts. A set of one has no row: its id is minus its member's.
CREATE TABLE IF NOT EXISTS history_package_sets (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, steps TEXT NOT NULL);

-- What a state, or a plain job, reported "at" the time that it ran. A listing's differences have the position -1.
CREATE TABLE IF NOT EXISTS history_packages (
  time INTEGER NOT NULL, state_run INTEGER NOT NULL, position INTEGER NOT NULL, node INTEGER NOT NULL,
  state INTEGER NOT NULL, at INTEGER NOT NULL, kind INTEGER NOT NULL, members INTEGER NOT NULL,
  PRIMARY KEY (time, state_run, position)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS history_packages_by_node ON history_packages (node, at, kind, members, state);
CREATE INDEX IF NOT EXISTS history_packages_by_set ON history_packages (members) WHERE members > 0;

-- When a node's key was last deleted. A node of that name may be another machine since.
CREATE TABLE IF NOT EXISTS history_package_resets (node INTEGER PRIMARY KEY, time INTEGER NOT NULL);

CREATE TRIGGER IF NOT EXISTS drop_unused_package_set AFTER DELETE ON history_packages
  WHEN old.members > 0 AND NOT EXISTS (SELECT 1 FROM history_packages WHERE members = old.members AND members > 0) BEGIN
  DELETE FROM history_package_sets WHERE id = old.members;
END;`;

/** The ids in the set with this id, as a JSON list. */
const idsIn = (set: string): string => `(
  WITH RECURSIVE walk (rest, id, step) AS (
    SELECT steps, 0, ${LONG_STEP} FROM history_package_sets WHERE id = ${set}
    UNION ALL SELECT '', -${set}, 0 WHERE ${set} < 0
    UNION ALL SELECT substr(rest, 2), id + min(unicode(rest) - ${STEP_OFFSET}, ${LONG_STEP - 1}),
      unicode(rest) - ${STEP_OFFSET} FROM walk WHERE rest <> '')
  SELECT json_group_array(id) FROM walk WHERE step < ${LONG_STEP})`;

/** The id of the set of packages of the result `r`, or null. */
export const PACKAGE_SET = `(SELECT members FROM history_packages p
  WHERE (p.time, p.state_run, p.position) = (r.time, r.state_run, r.position))`;

const ofResult = (expression: string): string => `(SELECT json_group_array(${expression}) FROM (
  SELECT v.* FROM json_each(${idsIn(PACKAGE_SET)}) m CROSS JOIN history_package_versions v ON v.id = m.value ORDER BY v.name))`;

/** The packages of the result `r`, as JSON. `packageReader` is quicker. */
export const PACKAGES = ofResult("json_object('name', name, 'old', old, 'new', new)");

/** Stands in `history_results.changed` where the keys are the names of the packages. */
export const SAME_AS_PACKAGES = 'null';
/** The keys that the result `r` changed, as JSON. */
export const CHANGED_KEYS = `iif(r.changed = '${SAME_AS_PACKAGES}', ${ofResult('name')}, ${KEYS_JSON})`;

/** Whether the node `n` is part of the fleet at a time. */
export const isPresentAt = (time: string): string => `(n.removed_at IS NULL OR n.removed_at > ${time})`;

/** The time after which the reports of the node `n` count, as of a time. */
export const resetBefore = (time: string): string =>
  `coalesce((SELECT time FROM history_package_resets WHERE node = n.id AND time <= ${time}), -1)`;

const END = String(Number.MAX_SAFE_INTEGER);

/** With `max`, SQLite takes the other columns from the latest report. */
export const packagesView = (utc: (micros: string) => string): string => `
CREATE VIEW IF NOT EXISTS packages AS
  SELECT node, master, name, manager, version, ${utc('at')} AS time FROM (
    SELECT n.name AS node, n.master, v.base AS name, v.manager, v.new AS version, max(p.at) AS at,
      (SELECT max(at) FROM history_packages WHERE node = n.id AND kind = ${REPORT.listed}) AS listed
    FROM history_nodes n CROSS JOIN history_packages p ON p.node = n.id
      CROSS JOIN json_each(${idsIn('p.members')}) m CROSS JOIN history_package_versions v ON v.id = m.value
    WHERE ${isPresentAt(END)} AND p.kind <> ${REPORT.dry} AND p.at > ${resetBefore(END)}
    GROUP BY n.name, v.base, v.manager)
  WHERE version <> '' AND (manager <> 'pkg' OR at >= coalesce(listed, 0));`;
