/** The answer to `fleet`. Outside `api/`, import this file with `import type`, so that zod is not loaded. */
import * as z from 'zod';
import { page } from './history.ts';
import { recordFrom } from './lists.ts';
import { DRIFT_KINDS } from './queries.ts';
import { HEALTHS, KEY_STATES } from './health.ts';

const countsOf = <Name extends string>(names: readonly Name[]): z.ZodObject<Record<Name, z.ZodNumber>> =>
  z.object(recordFrom(names, () => z.number()));

export const FleetRow = z
  .object({
    node: z.string(),
    master: z.string(),
    health: z
      .enum(HEALTHS)
      .nullable()
      .describe(
        'The first that holds. `down`: it did not answer its last job, and has not been seen since. ' +
          '`failing`: it has failing drift. `overdue`: its regular highstate has stopped. `drifted`: it has other drift. ' +
          '`no_highstate`: none is known. Null while its key is pending, denied or rejected.',
      ),
    key: z.enum(KEY_STATES).nullable().describe('Null if unknown, as behind a syndic.'),
    since: z
      .number()
      .nullable()
      .describe('For a node that is down: since when. For a key that is not accepted: when it was first seen so.'),
    missedRun: z.string().nullable().describe('For a node that is down: the first run or job that it did not answer.'),
    lastSeen: z.number().nullable().describe('Its last return, start, login, beacon or presence.'),
    lastHighstate: z
      .object({ time: z.number(), result: z.enum(['success', 'failure']), run: z.string().nullable() })
      .nullable()
      .describe('The last one that was no dry run, and that the minion did not refuse.'),
    drift: countsOf(DRIFT_KINDS).describe('How many of its states have each kind of drift.'),
    saltVersion: z.string().nullable(),
    os: z.string().nullable().describe('The grain `os`.'),
  })
  .meta({ id: 'FleetRow', description: 'A node as it is now.' });
export type FleetRow = z.infer<typeof FleetRow>;

const ALL = 'Of all pages, and whatever `health` and `key` ask for.';

export const FleetAnswer = z
  .object({
    nodes: z.array(FleetRow).describe('Worst first, and then by name. Pending and denied keys come before `ok`.'),
    nodeCount: z.number().describe(ALL),
    healthCounts: countsOf(HEALTHS).describe(ALL),
    keyCounts: countsOf(KEY_STATES).describe(ALL),
    names: z
      .record(z.string(), z.array(z.string()))
      .optional()
      .describe(`With \`include=names\`: the nodes of each health, or else of each key state. ${ALL}`),
    ...page,
    keptSince: z.null(),
  })
  .meta({ id: 'FleetAnswer' });
export type FleetAnswer = z.infer<typeof FleetAnswer>;
