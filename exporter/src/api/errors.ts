import type { Context } from 'hono';
import { ERROR_STATUSES, type ErrorCode } from '../contract/codes.ts';
import { QueryError } from '../contract/queries.ts';
import type { ErrorResponse } from '../contract/types.ts';

/** There is no such run or node. Its message is the body of a 404. */
export class NotFound extends QueryError {
  constructor(message: string) {
    super('not_found', message);
  }
}

export const errorResponse = (context: Context, code: ErrorCode, error: string): Response =>
  context.json({ error, code } satisfies ErrorResponse, ERROR_STATUSES[code]);
