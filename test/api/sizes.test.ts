import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../lambdas/domain/limits';
import { refusal, useService } from './fixtures';

const { service, ok } = useService();

const manual = readFileSync(join(__dirname, '../../docs/reference/limits.md'), 'utf8');
function statedBytes(row) {
  const [, amount, unit] = new RegExp(`^\\| ${row} \\|.*?([\\d.]+) (MB|MiB)`, 'm').exec(manual);
  return amount * (unit === 'MB' ? 1e6 : 2 ** 20);
}

/** Nearly every byte of it doubles in a JSON string, and no byte of valid JSON grows more. */
const escaped = (bytes) => `["${'\\"'.repeat((bytes - 4) / 2)}"]`;
const plain = (bytes) => `["${'x'.repeat(bytes - 4)}"]`;
const message = (payload) => `{"eventType":"a","payload":${payload}}`;
const batch = (bytes, payloadOf) => `{"messages":[${Array(4).fill(message(payloadOf(bytes / 4 - 40)))}]}`.padEnd(bytes);

async function publish(path, body, headers = {}) {
  const { id } = await ok('POST', '/app', { name: 'Large' });
  return service.api('POST', `/app/${id}${path}`, body, { headers: { 'x-padding': '"'.repeat(9000), ...headers } });
}

test("a batch of the manual's size is accepted, whatever it holds", async () => {
  expect(
    (await publish('/msg/batch', batch(statedBytes('A batch, or a request with one message'), escaped))).status,
  ).toBe(202);
});

test('so is the larger size that the manual gives for a binary content type', async () => {
  const body = batch(statedBytes('A batch sent as `application/octet-stream`'), escaped);
  expect((await publish('/msg/batch', body, { 'content-type': 'application/octet-stream' })).status).toBe(202);
});

test('a JSON batch with little escaping is accepted up to 4 MiB, and past that the refusal gives the safe size', async () => {
  expect((await publish('/msg/batch', batch(4 * 2 ** 20, plain))).status).toBe(202);
  const refused = refusal(await publish('/msg/batch', `${batch(4 * 2 ** 20, plain)} `));
  expect(refused).toMatch(new RegExp(`^413: .* ${statedBytes('A batch, or a request with one message')} bytes`));
});

test('the largest single publish is accepted and echoed, whatever it holds', async () => {
  const payload = escaped(statedBytes('A payload'));
  const { status, text } = await publish('/msg', message(payload) + '\n'.repeat(LIMITS.requestBytes - 100));
  expect([status, text.includes(payload)]).toEqual([202, true]);
});
