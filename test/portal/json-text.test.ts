import fc from 'fast-check';
import { expect, test } from 'vitest';
import { indented, memberText } from '../../lib/portal/messages/json-text';

const containers = fc.oneof(fc.array(fc.jsonValue()), fc.dictionary(fc.string(), fc.jsonValue()));

test('the payload is lifted out of a message as it was written, wherever it stands', () => {
  const property = fc.property(containers, fc.constantFrom('', ' ', '\t', '\r\n'), (value, space) => {
    const payload = space + JSON.stringify(value, null, space) + space;
    const decoys = '"eventType":"payload","channels":["payload"],"eventId":"\\"payload\\":{"';
    expect(memberText(`{${decoys},"payload":${payload}}`, 'payload')).toBe(payload);
    expect(memberText(`{"payload":${payload},${decoys}}`, 'payload')).toBe(payload);
  });
  fc.assert(property, { seed: 1 });
});

test('indenting lays JSON out as JSON.stringify does', () => {
  const property = fc.property(containers, (value) => {
    expect(indented(JSON.stringify(value, null, '\t'))).toBe(JSON.stringify(value, null, 2));
  });
  fc.assert(property, { seed: 1 });
});

test('indenting keeps numbers, escapes and the order of keys', () => {
  expect(indented('{"z":9007199254740993,"10":1.10,"2":"\\u00e9\\/"}')).toBe(
    '{\n  "z": 9007199254740993,\n  "10": 1.10,\n  "2": "\\u00e9\\/"\n}',
  );
});

test('a megabyte of escapes is lifted, and deep nesting does not swell without bound', () => {
  const escapes = `["${'\\"'.repeat(500_000)}"]`;
  expect(memberText(`{"payload":${escapes}}`, 'payload') === escapes).toBe(true);
  const deep = `${'['.repeat(256)}${'1,'.repeat(10_000)}1${']'.repeat(256)}`;
  expect(indented(deep).length).toBeLessThan(20 * deep.length);
});
