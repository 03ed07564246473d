import { RawJson } from '../../../lambdas/api/http/raw-json';

/** What the tenant calls a field of a request. It starts the sentence that says what is wrong with the field. */

const MAX_QUOTED = 60;

/** The marks isolate the text, whose own writing direction would otherwise spill into the sentence. */
export function quoted(text: string): string {
  return `“\u2068${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text}\u2069”`;
}

/** Those that are not their own name in words. */
const FIELDS = new Map(
  Object.entries({
    url: 'URL',
    tokenUrl: 'token URL',
    clientId: 'client ID',
    oauth2: 'OAuth2 client',
    throttleRate: 'rate limit',
    eventTypes: 'list of event types',
    code: 'script',
    orderBy: 'key',
    since: 'time',
    msgId: 'message',
    ca: 'private CA',
    roleArn: 'role',
    config: 'target',
    gracePeriodSeconds: 'overlap',
  }),
);

/** What is inside these has the tenant's own names, which stay as they were typed. */
const NAMED = new Map(Object.entries({ headers: 'header', variables: 'variable' }));

/** Splits a place in a filter into the payload's field and the way into its conditions. A field's name can be a number. */
function splitPlace(place: readonly string[], pattern: unknown): { field: string; inList: readonly string[] } {
  const names: string[] = [];
  let inside = pattern;
  let at = 0;
  for (const part of place) {
    const isChoice = place[at - 1] === '$or';
    if (Array.isArray(inside) && !isChoice) break;
    if (!isChoice && part !== '$or') names.push(part);
    inside = (inside as Record<string, unknown> | undefined)?.[part];
    at++;
  }
  return { field: names.join('.'), inList: place.slice(at) };
}

function partOfFilter(place: readonly string[], filter: unknown, cause: string): string {
  const { field, inList } = splitPlace(place, filter instanceof RawJson ? JSON.parse(filter.text) : filter);
  const [item, operator, operand] = inList;
  if (item === undefined) return place.at(-1) === '$or' ? '$or' : place.at(-2) === '$or' ? 'a choice of $or' : field;
  if (operator === undefined) return `a condition on ${field}`;
  if (/^is not (an operator|one of)/.test(cause)) return `${quoted(inList.at(-1) as string)} for ${field}`;
  const isComparison = operator === 'numeric' && Number(operand ?? 0) % 2 === 0;
  return `the ${isComparison ? 'comparison' : 'value'} for ${field}`;
}

/** `body` is what the request sent. */
export function subjectOf(path: readonly string[], cause: string, body?: unknown): string {
  const [first = 'request', ...rest] = path;
  const member = (body as Record<string, unknown> | undefined)?.[first];
  if (first === 'settings' && rest.length > 0) return subjectOf(rest, cause, member);
  if (first === 'filter' && rest.length > 0) return `In the filter, ${partOfFilter(rest, member, cause)}`;
  if (NAMED.has(first) && rest[0] !== undefined) return `The ${NAMED.get(first)} ${quoted(rest[0])}`;
  const name = rest.findLast((part) => !/^\d+$/.test(part)) ?? first;
  return `The ${FIELDS.get(name) ?? name.replace(/[A-Z]|_/g, (mark) => ` ${mark.replace('_', '').toLowerCase()}`)}`;
}
