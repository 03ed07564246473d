import { Readable } from 'node:stream';
import { afterAll, expect } from 'vitest';
import { main } from '../../../lib/cli/main';
import { startService } from '../../support/service';
import { captureOutput } from '../output';
import { serve } from './loopback';
import { SVIX_KEY, startMockSvix } from './mock-svix';

/** One service for a test file. */
export async function startImports(settings = {}) {
  const service = await startService({ settings });
  afterAll(() => service.stop());

  async function ok(method: string, path: string, body?: object) {
    const response = await service.api(method, path, body);
    expect(response.status, response.text).toBeLessThan(300);
    return response.body;
  }

  /** A mock account for one test, and a proxy before the service that sees the command's calls and can fail them. */
  async function prepare(options?: Parameters<typeof startMockSvix>[0]) {
    for (const { id } of (await ok('GET', '/app?limit=250')).data) await ok('DELETE', `/app/${id}`);
    const svix = await startMockSvix(options);
    const proxy = await serve(async ({ method, path, query, headers, body }) => {
      const { status, text } = await service.api(method, `${path.replace('/api/v1', '')}?${query}`, body || undefined, {
        key: headers.authorization.replace('Bearer ', ''),
        headers: { 'idempotency-key': headers['idempotency-key'] as string },
      });
      return { status, body: text };
    });

    /** Waits take no time, and are recorded. */
    async function run(
      flags: string[] = [],
      { env = {}, from = svix.url, signal = new AbortController().signal } = {},
    ) {
      // Whatever the test or the command does next happens later than what was done before.
      await service.advance(1000);
      const seen = proxy.requests.length;
      const { output, stdout, stderr } = captureOutput();
      const waits: number[] = [];
      const code = await main(['import-svix', '--from', from, ...flags], {
        stdin: Readable.from([]),
        stdout,
        stderr: Object.assign(stderr, { isTTY: flags.length === 0 }),
        env: { WEBHOOK_SENDER_URL: proxy.url, WEBHOOK_SENDER_KEY: service.apiKey, SVIX_AUTH_TOKEN: SVIX_KEY, ...env },
        cwd: __dirname,
        signal,
        sleep: async (ms) => void waits.push(ms),
      });
      await service.advance(1000);
      expect(output.out + output.err).not.toContain(SVIX_KEY);
      const writes = proxy.requests.slice(seen).filter(({ method }) => method !== 'GET');
      const report = flags.includes('--json') && output.out ? JSON.parse(output.out) : undefined;
      return { code, ...output, report, waits, writes };
    }
    return { svix, proxy, run };
  }

  /** All that decides what an endpoint's receiver gets. */
  async function stateOf(app: string, endpoint: string) {
    const path = `/app/${app}/endpoint/${endpoint}`;
    const parts = await Promise.all(['', '/secret', '/headers', '/settings'].map((part) => ok('GET', path + part)));
    return Object.assign({}, ...parts);
  }

  async function publish(app: string, eventType = 'order.paid') {
    await ok('POST', `/app/${app}/msg`, { eventType, payload: { n: 1 } });
    await service.settle();
  }

  return { service, ok, prepare, stateOf, publish };
}
