import { isSshOutput } from '../../salt/error-text.ts';
import { isMap, mapOf, type SaltMap } from '../../salt/values.ts';

/** salt-ssh caches all that a host answered as its return, with no exit code beside it. A minion always gives one. */
function unwrapSsh(fields: SaltMap): SaltMap {
  const answer = fields.retcode === undefined ? mapOf(fields.return) : undefined;
  if (!answer) return fields;
  if (isSshOutput(answer) && answer.retcode) return { ...fields, retcode: answer.retcode };
  // Salt 3006 wraps the errors of a state run that did not compile with nothing beside them.
  const isWrapped = 'return' in answer && (('id' in answer && 'jid' in answer) || Object.keys(answer).length === 1);
  return isWrapped ? { ...fields, return: answer.return, retcode: answer.retcode, out: answer.out } : fields;
}

/** The fields of a return event, from what the job cache keeps for one node. */
export const cachedReturn = (value: unknown): SaltMap =>
  isMap(value) && 'return' in value ? unwrapSsh(value) : { return: value };
