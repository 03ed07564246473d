import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, inject } from 'vitest';
import { main } from '../../../lib/cli/main';
import { captureOutput } from '../output';
import { eventOf, TEXT_SECRET } from './senders';

export const EVENT = eventOf(
  '{"amount": 1.10, "note": "café {timestamp} $&"}',
  Date.UTC(2027, 0, 31, 9),
  '7d1c1f0e-52aa-4c0b-9d57-0f6f3f1b2c11',
  'order.paid',
  'https://shop.example.com/hooks?shop=7',
);

/** As `nc -l` saves a request that came through a load balancer. */
export function raw(headers, body = EVENT.body) {
  const all = {
    Host: '10.0.0.7:8080',
    'User-Agent': 'Acme/1.0',
    'Content-Type': 'application/json',
    'Content-Length': Buffer.byteLength(body),
    'X-Amzn-Trace-Id': 'Root=1-67891233-abcdef012345678912345678',
    'X-Request-Id': '4bf92f3577b34da6a3ce929d0e0e4736',
    ...headers,
  };
  const lines = Object.entries(all).flatMap(([name, values]) => [values].flat().map((value) => `${name}: ${value}`));
  return `POST /hooks?shop=7 HTTP/1.1\r\n${lines.join('\r\n')}\r\n\r\n${body}`;
}

/** Runs the command in a folder with only these files, and no deployment. No run may print the secret. */
export async function run(files, { args = Object.keys(files), secret = TEXT_SECRET, stdin = '', typed } = {}) {
  const cwd = mkdtempSync(join(inject('scratch'), 'detect-'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  const { output, ...streams } = captureOutput();
  const modes = [];
  const input = Object.assign(Readable.from([Buffer.from(typed ?? stdin)]), {
    isTTY: typed !== undefined,
    setRawMode: (isRaw) => modes.push(isRaw),
  });
  const code = await main(['signature', 'detect', ...args], {
    stdin: input,
    ...streams,
    env: secret === null ? {} : { WEBHOOK_SECRET: secret },
    cwd,
    signal: new AbortController().signal,
  });
  expect(output.out + output.err).not.toContain((secret ?? TEXT_SECRET).trim().slice(-12));
  return { code, ...output, modes, settings: output.out ? JSON.parse(output.out) : undefined };
}
