import { createHash } from 'node:crypto';
import { formatStamp, SECOND } from '../../salt/clock.ts';
import { isMap, mapOf, nameOf, namesOf, type SaltMap, textOf } from '../../salt/values.ts';
import { masterReturn, type StoredJob } from './job.ts';
import { estimateStart, jidAt, statesOf, stepsOf, UNDATED } from './timing.ts';

const held = (node: string, data: SaltMap): StoredJob['returns'][number] => ({ node, read: () => data });

/** A job as `jobs.print_job` and `jobs.list_job` describe it. */
export function describedJob(jid: string, value: unknown): StoredJob | undefined {
  const job = mapOf(value);
  const results = mapOf(job?.Result);
  // Salt describes a jid that it does not know as this function.
  if (!job || !results || job.Function === undefined || 'Error' in job) return undefined;
  if (job.Function === 'unknown-function' && Object.keys(results).length === 0) return undefined;
  const { Function: fun, Arguments: arg, Target: tgt, 'Target-type': tgt_type, User: user, Metadata: metadata } = job;
  return {
    jid,
    load: { fun, arg, tgt: tgt === 'unknown-target' ? undefined : tgt, tgt_type, user, metadata },
    minions: job.Minions === undefined ? Object.keys(results) : namesOf(job.Minions),
    returns: Object.entries(results).map(([node, result]) =>
      held(node, isMap(result) && 'return' in result ? result : { return: result }),
    ),
  };
}

function masterJob(node: string, inner: SaltMap): StoredJob {
  return { jid: nameOf(inner.jid) ?? '', load: {}, returns: [held(node, { return: inner })] };
}

/** The output of `state.orchestrate` names neither its jid nor its SLS. Both are made from the steps. */
function orchestration(output: SaltMap): StoredJob {
  const steps = stepsOf(output);
  const fromContent = (): number => createHash('sha256').update(JSON.stringify(output)).digest().readUInt32BE();
  const start = steps.length > 0 ? estimateStart(steps) : UNDATED + (fromContent() % (3600 * SECOND));
  const jid = jidAt(start);
  // The steps of an included SLS run first.
  const sls = textOf(steps.at(-1)?.fields().__sls__);
  const fun_args = [...(sls ? [sls] : []), { orchestration_jid: jid }];
  return masterJob('master', {
    fun: 'runner.state.orchestrate',
    jid,
    fun_args,
    return: output,
    _stamp: formatStamp(start),
  });
}

/** `jobs.lookup_jid` of a state run is only each minion's states. */
function stateRun(returns: SaltMap): StoredJob | undefined {
  const runs = Object.values(returns)
    .map(statesOf)
    .filter((states) => states.length > 0);
  if (runs.length === 0) return undefined;
  const start = runs.reduce((least, states) => Math.min(least, estimateStart(states)), Infinity);
  const sls = textOf(runs[0]!.at(-1)!.fields().__sls__);
  const minions = Object.keys(returns);
  return {
    jid: jidAt(start),
    load: { fun: 'state.apply', arg: sls ? [sls] : [], tgt: minions, tgt_type: 'list' },
    minions,
    returns: minions.map((node) => held(node, { return: returns[node] })),
  };
}

/** The jobs in what a runner printed, with the name of that form. Undefined if it is no such output. */
export function readOutput(value: unknown): { name: string; jobs: StoredJob[] } | undefined {
  const output = mapOf(value);
  if (!output) return undefined;
  const entries = Object.entries(output);
  // salt-api wraps the same output in a list.
  if (Array.isArray(output.return) && !('id' in output)) return readOutput([output.info ?? output.return].flat()[0]);

  const single = describedJob(nameOf(output.jid) ?? '', output);
  const described = single?.jid ? [single] : entries.flatMap(([jid, job]) => describedJob(jid, job) ?? []);
  if (described.length > 0) return { name: 'jobs.print_job', jobs: described };

  const data = mapOf(output.data);
  if (data && output.outputter === 'highstate') {
    const isOrchestration =
      'retcode' in output || 'retcode' in data || Object.keys(data).every((id) => id.endsWith('_master'));
    return isOrchestration ? { name: 'state.orchestrate', jobs: [orchestration(output)] } : readOutput(data);
  }
  // Only a cut-off output has the steps without what follows them.
  if (data && entries.length === 1) return undefined;

  const [[node, first] = ['']] = entries;
  const inner = masterReturn(output) ?? (entries.length === 1 ? masterReturn(first) : undefined);
  if (inner) return { name: 'jobs.lookup_jid', jobs: [masterJob(node, inner)] };
  if (entries.length === 1 && node.endsWith('_master') && statesOf(first).length > 0) {
    return { name: 'state.orchestrate', jobs: [orchestration({ data: output, outputter: 'highstate' })] };
  }
  const job = stateRun(output);
  return job && { name: 'jobs.lookup_jid', jobs: [job] };
}
