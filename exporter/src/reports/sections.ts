/** What a report says of a run. HTML and Markdown only lay it out. */
import { groupBy } from '../contract/lists.ts';
import { OUTCOME_KINDS } from '../contract/outcome-kinds.ts';
import { byName } from '../contract/wording/runs.ts';
import * as outcomes from '../contract/wording/outcomes.ts';
import type { FailureGroup, NodeList } from '../contract/findings.ts';
import * as wording from '../contract/wording/findings.ts';
import { resultOf } from '../contract/outcomes.ts';
import type { Status } from '../contract/runs.ts';
import type { ChangedState } from './changes.ts';
import type { Report } from './run-report.ts';

/** How many of a state's names, and of the things that it changed, are given. */
const SHOWN = { names: 3, changed: 20 };
/** A longer list of changed states gets folded or cut, so it starts with those that matter most. */
const MAX_CHANGES_IN_ORDER = 30;
const STDERR_OMITTED = 'For its stderr, give --export-change stderr to the exporter, or to the report of a saved run.';

/** One row of a section. Only `label` and `note` are free of Salt's text. */
export interface Item {
  status?: Status;
  label?: string;
  location?: string;
  detail?: string;
  stderr?: string[];
  note?: string;
  nodes?: NodeList;
}

/** A section with no items and no note is left out. */
export interface ReportSection {
  title: string;
  items: Item[];
  note?: string;
}

function failureItem(failure: FailureGroup): Item {
  const { location, detail } = wording.describeFailure(failure);
  const { result, tolerated, stderr, stderrOmitted } = failure;
  return {
    status: tolerated ? 'skip' : result,
    label: wording.failureHeadline(failure),
    location,
    detail,
    stderr: stderr?.split('\n'),
    note: stderrOmitted ? STDERR_OMITTED : undefined,
    nodes: failure,
  };
}

function firstFailure({ run: { findings } }: Report): ReportSection {
  const first = findings.failures.find(({ tolerated }) => !tolerated);
  const { rollback } = findings;
  const items = first ? [failureItem(first)] : [];
  if (first && rollback) {
    const { label, location, detail } = wording.describeRollback(rollback);
    items.push({ status: rollback.status, label: `${label} ${detail}`, location });
  }
  for (const step of findings.afterFailure) {
    const { location, detail } = wording.describeLaterStep(step);
    items.push({ status: step.status, label: `then ran, ${detail}`, location });
  }
  return { title: first?.cause === 'interrupted' ? 'Stopped in' : 'First failure', items };
}

/** Every node by its outcome, the most urgent first. */
function nodes({ run, rows }: Report): ReportSection {
  // A failure names only its first few nodes. The others need their reason here.
  const needsReasons = run.findings.failures.some(({ count, nodes }) => count > nodes.length);
  const each = rows
    .toSorted((a, b) => byName(a.node, b.node))
    .map((row) => {
      const kind = row.outcome;
      const marks = outcomes.nodeMarks({ ...row, dry: row.dry && !run.dry });
      const item: Item = {
        status: resultOf(row),
        label: [outcomes.outcomeHeading(kind, run).toLowerCase(), ...marks].join(', '),
        location: kind === 'done' || run.steps.length === 0 ? undefined : (row.step ?? undefined),
        detail: (needsReasons && !row.notReached && row.reason) || undefined,
      };
      return { node: row.node, urgency: OUTCOME_KINDS.indexOf(kind), item };
    });
  const items = [...groupBy(each, ({ item }) => JSON.stringify(item)).values()]
    .sort((a, b) => a[0]!.urgency - b[0]!.urgency || b.length - a.length)
    .map((group) => ({ ...group[0]!.item, nodes: { count: group.length, nodes: group.map(({ node }) => node) } }));
  const note = rows.length === 0 ? 'no node is known to have been reached' : outcomes.stoppedText(run.findings.outcome);
  return { title: 'Nodes', items, note };
}

function someOf(texts: Set<string>, most: number): string {
  const shown = [...texts].sort(byName).slice(0, most);
  return shown.join(', ') + wording.unnamedText(texts.size, shown.length);
}

function changeItem({ sls, state, function: name, result, names, changed, nodes }: ChangedState): Item {
  const ownNames = [...names].every((each) => each === state) ? '' : ` ${someOf(names, SHOWN.names)}`;
  return {
    ...(result === 'failure' && { status: result, label: 'then failed' }),
    location: wording.joinPath(sls, state) || 'Job',
    detail: [name + ownNames, someOf(changed, SHOWN.changed)].filter(Boolean).join(': '),
    nodes: { count: nodes.size, nodes: [...nodes].sort(byName) },
  };
}

function changes({ run, changes: { states, partial } }: Report): ReportSection {
  const none = states.length > 0 || run.dry ? undefined : run.status === 'running' ? 'none so far' : 'none';
  const note = partial ? 'history no longer has all of this run, so some may be missing' : none;
  const failed = ({ result }: ChangedState): number => Number(result === 'failure');
  const ordered =
    states.length > MAX_CHANGES_IN_ORDER
      ? states.toSorted((a, b) => failed(b) - failed(a) || b.nodes.size - a.nodes.size)
      : states;
  return { title: 'Changed states', items: ordered.map(changeItem), note };
}

/** For a section of one kind of finding, whose title says what each one's label would. */
const unlabelled = <T>(found: T[] = [], describe: (each: T) => wording.FindingText): Item[] =>
  found.map((each) => ({ ...describe(each), label: '' }));

/** The sections that go before the timeline, and those that go after it. */
export function sectionsOf(report: Report): { lead: ReportSection[]; rest: ReportSection[] } {
  const { dry, findings } = report.run;
  const lead = [
    firstFailure(report),
    { title: 'Never ran', items: findings.outcome.neverRan.map((step) => ({ location: wording.locationOf(step) })) },
    nodes(report),
  ];
  const rest: ReportSection[] = [
    { title: 'Failed states and steps', items: findings.failures.map(failureItem) },
    changes(report),
    {
      title: 'Would change',
      items: unlabelled(findings.wouldChange, wording.describePendingChange),
      note: dry && findings.wouldChange.length === 0 ? 'nothing' : undefined,
    },
    { title: 'Retried', items: unlabelled(findings.retries, wording.describeRetry) },
    {
      title: 'Stragglers',
      items: findings.stragglers.map((each) => ({
        ...wording.describeStraggler(each),
        nodes: { count: 1, nodes: [each.node] },
      })),
    },
    { title: 'Slow start', items: unlabelled(findings.slowStarts, wording.describeSlowStart) },
    { title: 'Warnings', items: unlabelled(findings.warnings, wording.describeWarning) },
    {
      title: 'Compared with earlier runs',
      items: findings.differences.map((each) => wording.describeDifference(each)),
    },
  ];
  const hasContent = ({ items, note }: ReportSection): boolean => items.length > 0 || note !== undefined;
  return { lead: lead.filter(hasContent), rest: rest.filter(hasContent) };
}
