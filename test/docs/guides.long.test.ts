import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { describe, expect, test } from 'vitest';
import { eventually } from '../dev/dev-process';
import { blocksIn } from '../infra/manual';
import { customerAccount } from '../support/customer';
import { LACKS_TOOLS, openGuide } from './reader';

const count = (text, words) => text.split(words).length - 1;

describe.skipIf(LACKS_TOOLS)('a reader can follow, against dev, the guide to', { timeout: 300_000 }, () => {
  test('publishing', async () => {
    const { next, take, terminal, devPrints } = await openGuide('publishing');
    expect(await next()).toContain('"key":"whsec_');
    const publish = take();
    expect(await terminal.type(publish)).toBe(await terminal.type(publish));
    await devPrints('{"total": 5000}');
    expect(await next()).toContain('whkey_');
    expect(JSON.parse(await next()).data).toMatchObject([{ status: 202 }, { status: 202 }]);
    await next();
    await devPrints('{"total": 4200}');
    expect(await next()).toContain('order-1001-paid');
  });

  test('sources', async () => {
    const { take, terminal, dev, devPrints } = await openGuide('sources');
    const [, entries] = /events put-events\s+--entries '(.+)'/.exec(dev.output);
    const credentials = { accessKeyId: 'dev', secretAccessKey: 'dev' };
    const bus = new EventBridge({ endpoint: dev.outputs.SqsEndpoint, region: 'us-east-1', credentials });
    await bus.putEvents({ Entries: JSON.parse(entries) });
    await devPrints(/Verified webhook .+\n.*"customerId":"demo"/);

    await bus.putEvents({ Entries: JSON.parse(entries.replace('demo', 'globex')) });
    const repair = take();
    await eventually(async () => expect(await terminal.type(repair.split('\n')[0])).toContain('unknown_application'));
    await terminal.type(repair);
    await eventually(async () => expect((await dev.svix.message.list('globex')).data).toHaveLength(1));
  });

  test('event types', async () => {
    const { next, text, cwd, terminal, dev, devPrints } = await openGuide('event-types');
    expect(await next()).toContain('order.paid');
    await next();
    await next();
    await devPrints('{"total":4990}');
    expect(JSON.parse(await next([422]))).toEqual(JSON.parse(blocksIn(text, 'json')[0]));
    expect(Object.keys(JSON.parse(await next()).webhooks)).toEqual(['order.paid']);

    const [file, version] = blocksIn(text, 'yaml');
    writeFileSync(join(cwd, 'openapi.yaml'), `${file}\n${version}\n`);
    const versionsAfter = async (flags) => {
      await terminal.type(`npx webhook-sender event-types push openapi.yaml ${flags}`);
      return Object.keys((await dev.svix.eventType.get('order.paid')).schemas);
    };
    expect([await versionsAfter(''), await versionsAfter('--remove-versions')]).toEqual([['1', '2'], ['2']]);
  });

  test('delivery', async () => {
    const { next, terminalPrints } = await openGuide('delivery');
    await next();
    await terminalPrints("'webhook-attempt': '2'");
    await next();
    expect(await next()).toContain('503');
    await next();
    await next();
    expect(await next()).toContain('dev@demo.example');
    expect(await next()).toContain('message.attempt.exhausted');
  });

  test('the portal', async () => {
    const { next, dev } = await openGuide('portal');
    expect(await next()).toContain('/portal#token=');
    const { token } = JSON.parse(await next());
    const headers = { authorization: `Bearer ${token}` };
    const status = async () => (await fetch(`${dev.outputs.ApiUrl}/api/v1/app/demo/endpoint`, { headers })).status;
    expect(await status()).toBe(200);
    await next();
    expect(await status()).toBe(401);
  });

  test('signatures', async () => {
    const { next, repeatUntil, terminal, terminalPrints } = await openGuide('signatures');
    await next();
    await terminalPrints("'stripe-signature': 't=");
    await repeatUntil(() => expect(terminal.output).toContain("'x-acme-signature': 'sha256="));
    await next();
    expect(await next()).toContain('CN=webhooks');
    expect(await next()).toContain('"clientId":"webhooks"');
  });

  test('filters and transformations', async () => {
    const { next, repeatUntil, terminal, dev, devPrints } = await openGuide('transformations');
    expect(await next()).toMatch(/filter/i);
    await devPrints('"amount": 5000');
    expect(await next()).toContain('"outcome":"filtered"');
    await next();
    await repeatUntil(() => expect(dev.output).toContain('{"text":"order.paid: 1200"}'));
    expect(terminal.output).toContain('"x-api-key":"sample"');
    expect(await next()).toContain('"id":"slack"');
    expect(dev.output).not.toContain('"amount": 50,');
    expect(await terminal.type('npx webhook-sender trace small --app demo')).toContain('not-sent');
  });

  test('ordering', async () => {
    const { next, dev, devPrints } = await openGuide('ordering');
    await next();
    await devPrints('"step": 3');
    expect(dev.output.match(/(?<="step": )\d/g)).toEqual(['1', '2', '3']);
    await next();
  });

  test('destinations', async () => {
    const { next, take, repeatUntil, text, cwd, dev, terminal, terminalPrints } = await openGuide('destinations');
    await next();
    await next();
    await repeatUntil((printed) => expect(JSON.parse(printed).data).toHaveLength(1));
    writeFileSync(join(cwd, 'poll.mjs'), blocksIn(text, 'js')[0]);
    await terminal.type('node poll.mjs &');
    await terminalPrints('{ total: 5000 }');

    await terminal.type(`${take()} &`);
    await terminalPrints('whsec_');
    await dev.svix.message.create('demo', { eventType: 'order.listened', payload: {} });
    await terminalPrints(/order\.listened.*200|200.*order\.listened/);

    // The customer's part, without the AWS CLI.
    await next();
    expect(count(take(), 'aws iam ')).toBe(2);
    const { trustPolicy, permissionsPolicy } = JSON.parse(readFileSync(join(cwd, 'setup.json'), 'utf8'));
    const customer = customerAccount({ outputs: dev.outputs, sqs: { queue() {} } }, '111122223333', 'eu-west-1');
    await customer.createQueue('orders');
    await customer.createRole('webhooks', trustPolicy, permissionsPolicy);
    await next();
    await eventually(async () => {
      const { data } = await dev.svix.messageAttempt.listByEndpoint('demo', 'orders');
      expect(data).toMatchObject([{ status: 0 }]);
    });
  });

  test('receiving', async () => {
    const { next, terminal, terminalPrints, dev } = await openGuide('receiving');
    const accepted = async () =>
      (await dev.svix.messageAttempt.listByEndpoint('demo', 'mine', { status: 0 })).data.map(
        ({ responseStatusCode }) => responseStatusCode,
      );
    await next();
    await terminalPrints(/Handled msg_\w+ { total: 5000 }/);
    await eventually(async () => expect(await accepted()).toEqual([202]));
    await next();
    await eventually(async () => expect(await accepted()).toEqual([200, 202]));
    expect(count(terminal.output, 'Handled')).toBe(1);
  });

  test('testing', async () => {
    const { next } = await openGuide('testing');
    expect(await next()).toMatch(/dead.letter/i);
  });
});
