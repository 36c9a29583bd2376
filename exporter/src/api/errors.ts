/** There is no such run or node. Its message is the body of a 404. */
export class NotFound extends Error {}
