import { expect, test } from 'vitest';
import { RawJson } from '../../lambdas/api/http/raw-json';
import { parsePattern } from '../../lambdas/domain/filter';
import { problem } from '../../lambdas/publishing/errors';
import { plain, refusal } from '../../lib/portal/api/errors';

function shown(path, cause, body = {}) {
  const text = JSON.stringify({ code: 'validation', detail: [problem(['body', ...path], cause)] });
  return refusal(422, text, body).message.replace(/[\u2068\u2069]/g, '');
}

test.each([
  ['{"amount":[{"numeric":[">",5,"<",1]}]}', 'the comparison for amount must have a lower bound'],
  ['{"amount":[{"numeric":[">","5"]}]}', 'the value for amount must be a number'],
  ['{"amount":[{"numeric":["~",5]}]}', 'the comparison for amount must be one of'],
  ['{"items":{"0":{"ip":["a",{"cidr":"x"}]}}}', 'the value for items.0.ip must be a network'],
  ['{"a":{"$or":[{"b":[1]},{"c":[{"sufix":"x"}]}]}}', '“sufix” for a.c is not an operator'],
  ['{"a":[[1]]}', 'a condition on a must be a value'],
  ['{"$or":[{"b":[1]},2]}', 'a choice of $or must be an object'],
  ['{"$or":[{"b":[1]}]}', '$or must be a list'],
])('a mistake in the filter %s is named by its field', (filter, words) => {
  expect.assertions(2);
  try {
    parsePattern(filter);
  } catch ({ place, problem: cause }) {
    const body = { filter: new RawJson(filter) };
    expect(shown(['filter', ...place], cause, body)).toContain(`In the filter, ${words}`);
    expect(shown(['settings', 'filter', ...place], cause, { settings: body })).toContain(`In the filter, ${words}`);
  }
});

test.each([
  [['headers', 'Content-Type'], 'The header “Content-Type”'],
  [['variables', 'API_KEY'], 'The variable “API_KEY”'],
  [['oauth2', 'tokenUrl'], 'The token URL'],
  [['throttleRate'], 'The rate limit'],
  [['code'], 'The script'],
  [['since'], 'The time'],
])('the field %j is called what the tenant calls it', (path, subject) => {
  expect(shown(path, 'is wrong')).toBe(`${subject} is wrong.`);
});

test.each([
  'It returned HTTP 302, and redirects are not followed. Check tokenUrl.',
  'It returned HTTP 400 (invalid_grant). Check clientId and clientSecret.',
  'It returned HTTP 400 (invalid_request). Check clientAuthentication, scope, audience and resource.',
  "The queue's account is over a quota: raise it, or set a throttleRate",
  "Nothing was sent, because the sender's setting deniedAwsAccounts has this account. Ask the sender",
  "Nothing was sent, because the sender's setting allowAwsDestinations is off. Ask the sender",
])('no name from the API is left in: %s', (text) => {
  expect(plain(text)).not.toMatch(/[a-z][A-Z]/);
});

test("a script's own names stay", () => {
  expect(plain('ReferenceError: tokenUrl is not defined')).toBe('ReferenceError: tokenUrl is not defined.');
});
