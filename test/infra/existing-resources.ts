const arn = (service, resource) => `arn:aws:${service}:eu-west-1:111122223333:${resource}`;

export const ARNS = {
  certificate: arn('acm', 'certificate/a1b2c3d4'),
  key: arn('kms', 'key/1234abcd-12ab-34cd-56ef-1234567890ab'),
  sourceKey: arn('kms', 'key/9999abcd-12ab-34cd-56ef-1234567890ab'),
  role: 'arn:aws:iam::111122223333:role/shop/Checkout',
  bus: arn('events', 'event-bus/shop'),
  topic: arn('sns', 'refunds'),
  queue: arn('sqs', 'payouts'),
  stream: arn('dynamodb', 'table/Outbox/stream/2027-01-01T00:00:00.000'),
};

export const PATHS = { application: 'customer', eventType: 'type', eventId: 'id' };

export const SOURCES = {
  Orders: {
    bus: ARNS.bus,
    eventPattern: { source: ['shop'], 'detail-type': ['order.paid'] },
    application: 'detail.customer',
  },
  Refunds: { topic: ARNS.topic, filterPolicyWithMessageBody: { refund: { state: ['done'] } }, ...PATHS },
  Notes: { topic: ARNS.topic, filterPolicy: { kind: [{ prefix: 'note' }] }, rawMessageDelivery: true, ...PATHS },
  Payouts: { queue: ARNS.queue, encryptionKey: ARNS.sourceKey, ...PATHS },
  'out-box': { table: ARNS.stream, encryptionKey: ARNS.sourceKey, filter: { kind: ['event'] }, ...PATHS },
};

/** Every setting that names a resource. */
export const RESOURCES = {
  domain: { name: 'webhooks.example.com', certificate: ARNS.certificate, hostedZone: 'Z0123456789ABCDEFGHIJ' },
  kmsKey: ARNS.key,
  vpc: 'vpc-0123456789abcdef0',
  vpcSubnets: ['subnet-0123456789abcdef0', 'subnet-0123456789abcdef1'],
  publishingRoles: [ARNS.role],
  sources: SOURCES,
};
