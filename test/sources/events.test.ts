import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { eventTypeName } from '../../lambdas/domain/source';
import { logMetrics } from '../infra/log-metrics';
import { objectKeys } from '../stored/contents';
import { startService } from '../support/service';
import { ok } from '../support/tenants';
import { shopWith, sourceOf, tenantNamed } from './shop';

const ofMessage = { application: 'customer', eventType: '$attributes.type' };
const SOURCES = {
  Bus: { from: 'rule', application: 'detail.customer' },
  Busy: { from: 'rule', application: 'detail.customer', onUnknownApplication: 'drop' },
  Topic: {
    from: 'topic',
    application: '$attributes.customer',
    eventType: '$subject',
    channels: '$attributes.channels',
  },
  Raw: { from: 'topic', ...ofMessage, rawMessageDelivery: true },
  Fixed: { from: 'queue', application: { value: 'fixed' }, eventType: { value: 'Payout Sent' } },
  Queue: { from: 'queue', ...ofMessage, eventId: 'id', channels: 'to', payload: 'data' },
  FifoTopic: { from: 'topic', fifo: true, ...ofMessage },
  FifoQueue: { from: 'queue', fifo: true, ...ofMessage },
};
const service = await startService({ stack: shopWith(SOURCES) });
afterAll(() => service.stop());
const sources = Object.fromEntries(
  Object.entries(SOURCES).map(([name, props]) => [name, sourceOf(service, name, props)]),
);
const { Bus, Busy, Topic, Fixed, Queue } = sources;
beforeEach(() => Object.values(sources).forEach(({ deadLetterQueue }) => void deadLetterQueue.purge()));

let serial = 0;
async function newTenant(uid = `shop-${++serial}`) {
  return { ...(await tenantNamed(service, uid)), customer: uid };
}
const text = (StringValue, DataType = 'String') => ({ DataType, StringValue });

describe('the fields of a message', () => {
  test("a rule's type and payload are detail-type and detail, and it has no eventId", async () => {
    const { customer, messages } = await newTenant();
    await Bus.send({ customer }, 'Payment Succeeded');
    await Bus.send({ customer }, 'Payment Succeeded');
    await service.settle();
    const message = { eventType: 'payment.succeeded', eventId: null, payload: { customer } };
    expect(await messages()).toMatchObject([message, message]);
  });

  test('every type in the manual becomes the name beside it, and letters outside ASCII are not dropped', () => {
    const page = readFileSync(join(__dirname, '../../docs/reference/sources.md'), 'utf8');
    const rows = [
      ...page
        .split('### Event types')[1]
        .split('\n## ')[0]
        .matchAll(/^\| `(.+)` \| `(.+)` \|$/gm),
    ];
    expect(rows).toHaveLength(4);
    for (const [, written, name] of rows) expect(eventTypeName(written)).toBe(name);
    expect(eventTypeName('退款 Paid')).toBe('退款.paid');
  });

  test('the payload is the bytes of the event, or of a string in it', async () => {
    const { customer, bodies } = await newTenant();
    const bytes = '{ "z": 9007199254740993,\r\n"a": 1.10, "é😀": "\\u00e9" }';
    await Queue.send(`\ufeff {"customer":" ${customer}\\n","id":1,"data": ${bytes} }\r\n`);
    await Queue.send({ customer, id: 2, data: bytes });
    await service.settle();
    expect(bodies()).toEqual([bytes, bytes]);
  });

  test('numbers are ids as they are written, and an application is found by id too', async () => {
    const { appId, messages } = await newTenant('9007199254740993');
    await Queue.send('{"customer":9007199254740993,"id":9007199254740993,"data":{},"to":[7,"eu"]}');
    await Queue.send(`{"customer":"${appId}","id":9007199254740992,"data":[],"to":"eu"}`);
    await service.settle();
    const found = (await messages()).map(({ eventId, channels }) => `${eventId} ${channels}`);
    expect(found.sort()).toEqual(['9007199254740992 eu', '9007199254740993 7,eu']);
  });

  test("a topic's paths reach its subject and attributes, and the payload is the message without its envelope", async () => {
    const { customer, messages, bodies } = await newTenant();
    const attributes = { customer: text(customer), channels: text('["eu", "vip"]', 'String.Array') };
    await Topic.send('{ "total": 1.50 }', '', { Subject: 'Refund Sent', attributes });
    await service.settle();
    expect(await messages()).toMatchObject([{ eventType: 'refund.sent', channels: ['eu', 'vip'] }]);
    expect(bodies()).toEqual(['{ "total": 1.50 }']);
  });

  test('the application and the type can be the same for every event', async () => {
    const { messages } = await newTenant('fixed');
    await Fixed.send([1]);
    await service.settle();
    expect(await messages()).toMatchObject([{ eventType: 'payout.sent', payload: [1] }]);
  });
});

describe('idempotency', () => {
  test('an eventId is one message through a source and the API, and other content under it is a conflict', async () => {
    const { customer, app, requests } = await newTenant();
    const message = { eventType: 'order.paid', eventId: 'one', payload: { n: 1 } };
    const { id } = await ok(service.api('POST', `${app}/msg`, message));
    await Queue.send({ customer, id: 'one', data: { n: 1 } });
    await Queue.send({ customer, id: 'one', data: { n: 2 } });
    await service.settle();
    expect(requests).toHaveLength(1);
    expect(Queue.deadLetters()).toMatchObject([{ reason: 'conflict', summary: expect.stringContaining(id) }]);
  });

  test('a conflict leaves no payload behind in S3', async () => {
    const { customer, appId } = await newTenant();
    for (const seed of ['a', 'b']) {
      await Queue.send({
        customer,
        id: 'large',
        data: [createHash('shake256', { outputLength: 9000 }).update(seed).digest('hex')],
      });
      await service.settle();
    }
    expect(Queue.deadLetters()).toMatchObject([{ reason: 'conflict' }]);
    expect((await objectKeys(service)).filter((key) => key.startsWith(appId))).toHaveLength(1);
  });

  test.each(['Bus', 'Topic'])('with no eventId, an event that the %s delivers twice is one message', async (name) => {
    const { customer, requests } = await newTenant();
    const { send, queue } = sources[name];
    await send({ customer }, 'paid', { Subject: 'paid', attributes: { customer: text(customer) } });
    const [{ body }] = queue.peek();
    await service.clients.sqs.send(new SendMessageCommand({ QueueUrl: queue.url, MessageBody: body }));
    await service.settle();
    expect(requests).toHaveLength(1);
  });
});

describe('an event that cannot be stored', () => {
  const deep = `${'['.repeat(257)}${']'.repeat(257)}`;
  test.each([
    ['not_json', 'not JSON', 'total=7'],
    ['missing_field', 'nothing at customer', { customer: null }],
    ['missing_field', 'nothing at customer', '"text"'],
    ['missing_field', 'nothing at id', { id: undefined }],
    ['missing_field', 'empty string at id', { id: ' ' }],
    ['missing_field', 'nothing at data', { data: undefined }],
    ['unknown_application', 'id or uid nobody', { customer: 'nobody' }],
    ['unknown_application', 'id or uid \uffffx', `{"customer":"\\uffff${'x'.repeat(5000)}"}`],
    ['invalid', '"operator" cannot be published to', { customer: 'operator' }],
    ['invalid', 'a string or a number at customer', { customer: { id: 1 } }],
    ['invalid', 'eventId must be made of', { id: 'a/b' }],
    ['invalid', 'eventId must have at most 256', { id: 'a'.repeat(257) }],
    ['invalid', 'channels must have at most 10', { to: [...'abcdefghijkl'] }],
    ['invalid', 'payload must be a JSON object or array', { data: true }],
    ['invalid', 'payload must be JSON', { data: '{"a":' }],
    ['invalid', 'payload is nested 257 deep', { data: JSON.parse(deep) }],
  ])('is kept as %s (%s), and holds up no other', async (reason, summary, change) => {
    const { customer, bodies } = await newTenant();
    const good = { customer, id: 'good', data: { n: 1 } };
    const event = typeof change === 'string' ? change : JSON.stringify({ ...good, id: 'bad', ...change });
    await Queue.send(event);
    await Queue.send(good);
    await service.settle();
    expect(bodies()).toEqual(['{"n":1}']);
    const original = reason === 'not_json' ? { eventText: event } : { event: JSON.parse(event) };
    expect(Queue.deadLetters()).toMatchObject([
      {
        reason,
        summary: expect.stringContaining(summary),
        source: 'Queue',
        attributes: { type: 'order.paid' },
        ...original,
      },
    ]);
    expect(service.logs.filter(({ event }) => event === 'fault')).toEqual([]);
  });

  test.each(['Bus', 'Raw', 'FifoTopic', 'FifoQueue'])(
    'is redriven from %s once its cause is fixed, however often it failed',
    async (name) => {
      const { send, deadLetters, redrive, queue } = sources[name];
      const customer = `late-${name}`;
      const other = await newTenant();
      await send(`{"customer":"${customer}","n":1}`);
      await send({ customer: other.customer });
      await service.settle();
      expect(other.requests).toHaveLength(1);
      const [{ idempotencyKey, event, replay }] = deadLetters();
      expect(replay.redriveTo).toBe(queue.arn);
      await redrive();
      await service.settle();
      expect(deadLetters()).toMatchObject([{ reason: 'unknown_application', idempotencyKey, event }]);

      const { bodies } = await newTenant(customer);
      await redrive();
      await service.settle();
      expect(bodies()).toEqual([`{"customer":"${customer}","n":1}`]);
      expect(deadLetters()).toEqual([]);
    },
  );

  test("with onUnknownApplication: 'drop', it is logged and counted, and other causes are still kept", async () => {
    await Busy.send({ customer: 'stranger', secret: 'card number' });
    await Busy.send({ customer: 'stranger' });
    await Busy.send({});
    await service.settle();
    expect(Busy.deadLetters()).toMatchObject([{ reason: 'missing_field' }]);
    const line = { source: 'Busy', reason: 'unknown_application', application: 'stranger' };
    expect(service.logs.filter(({ outcome }) => outcome === 'dropped')).toMatchObject([line, line]);
    expect(logMetrics(service).Dropped).toEqual([1, 1]);
    expect(JSON.stringify(service.logs)).not.toContain('card number');
  });
});

describe("S3's test event", () => {
  const event = { Service: 'Amazon S3', Event: 's3:TestEvent', Time: '2027-01-01T00:00:00.000Z', Bucket: 'uploads' };

  test.each(['Queue', 'Topic', 'Raw', 'Fixed'])('is dropped and logged by %s, and not counted', async (name) => {
    const messages = () => service.rows().filter(({ sk }) => sk === 'M').length;
    const [stored, counted] = [messages(), logMetrics(service).Dropped];
    await sources[name].send(event, '');
    await service.settle();
    expect([sources[name].deadLetters(), messages(), logMetrics(service).Dropped]).toEqual([[], stored, counted]);
    const line = service.logs.findLast((one) => one.event === 'source_event');
    expect(line).toMatchObject({ source: name, outcome: 'dropped', reason: 's3_test_event' });
  });

  test('is not an event that only looks like it', async () => {
    await Queue.send({ ...event, Service: 'Shop' });
    await Queue.send({ ...event, Event: 's3:ObjectCreated' });
    await Queue.send({ data: event });
    await service.settle();
    expect(Queue.deadLetters()).toHaveLength(3);
  });
});
