import { CreateEventBusCommand } from '@aws-sdk/client-eventbridge';
import { CreateTopicCommand } from '@aws-sdk/client-sns';
import { expect, test } from 'vitest';
import { SECOND } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { LAG_MS, portalFixture } from './fixture';

const portal = portalFixture({ allowAwsDestinations: true, allowTransformations: true });

/** Does in the customer's account what the page asks for. */
async function createRole({ page }, customer, name) {
  const policy = (label) => page.getByRole('figure', { name: label }).innerText();
  return customer.createRole(name, await policy('Trust policy'), await policy('Permissions policy'));
}

const destinationsOf = async ({ app }) => (await ok(portal.service().api('GET', `${app}/destination`))).data;

test("a queue is added with the page's policies, gets messages, is changed and is deleted", async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const customer = service.customer();
  const [first, second] = [await customer.createQueue('first'), await customer.createQueue('second')];
  const visit = await portal.visit();
  const { page, open, press, follow, see, text, fill, audit, loseResponse } = visit;
  await open(tenant.appId, 'page=new-endpoint');
  await follow('Add an AWS destination');
  await fill('Queue, topic or event bus', 'first');
  await fill('Role ARN', `arn:aws:iam::${customer.account}:role/first`);
  await press('Add destination');
  await see(/^The target must be the ARN of a queue/);
  await fill(
    'Queue, topic or event bus',
    ` https://sqs.${customer.region}.amazonaws.com/${customer.account}/first\u200b`,
  );
  await press('Add destination');
  await see(/^The role /);
  await audit();
  const role = await createRole(visit, customer, 'first');
  await loseResponse('POST /destination');
  await press('Add destination');
  await see('It may have worked all the same');
  await press('Add destination');
  await see(role.arn);
  await audit();
  const [{ id }, ...twins] = await destinationsOf(tenant);
  expect(twins).toEqual([]);

  const msgId = await tenant.publish({ n: 1 });
  await service.advance(LAG_MS + SECOND);
  expect(first.peek().map(({ body }) => body)).toEqual(['{"n":1}']);
  await follow('Endpoints');
  await see('SQS queue · All event types');
  await see(tenant.receiver.url);
  await follow('Messages');
  await page.getByText('Filters').click();
  await page.getByLabel('Endpoint').selectOption(first.arn);
  await see('Delivered');
  await open(tenant.appId, `page=message&id=${msgId}&endpoint=${id}`);
  await see('Accepted');
  expect(await text()).not.toMatch(/HTTP|POST/);
  await open(tenant.appId, `page=advanced&id=${id}`);
  await see('Add script');
  expect(await text()).not.toMatch(/Custom headers|OAuth2|Private CA/);

  await open(tenant.appId, `page=edit-endpoint&id=${id}`);
  await fill('Description (optional)', 'Ledger');
  expect(await page.getByLabel('URL').count()).toBe(0);
  await audit();
  await press('Save changes');
  await see('Ledger');
  await follow('Edit');
  await follow('Change the target or the role');
  await fill('Queue, topic or event bus', first.arn.replace('sqs', 'sns'));
  await press('Save changes');
  await see('The target must stay an SQS queue.');
  await fill('Queue, topic or event bus', second.arn);
  await ok(service.api('PATCH', `${tenant.app}/endpoint/${id}/transformation`, { variables: { KEY: 'x' } }));
  await press('Save changes');
  await see("The transformation's variables cannot move");
  await ok(service.api('PATCH', `${tenant.app}/endpoint/${id}/transformation`, { variables: null }));
  await press('Save changes');
  await see('Saved the destination');

  const denied = await tenant.publish({ n: 2 });
  await service.advance(SECOND);
  await open(tenant.appId, `page=message&id=${denied}&endpoint=${id}`);
  await see('Access denied');
  await audit();
  await open(tenant.appId, `page=edit-aws&id=${id}`);
  await role.permit(await page.getByRole('figure', { name: 'Permissions policy' }).innerText());
  await tenant.publish({ n: 3 });
  await service.advance(SECOND);
  expect(second.peek().map(({ body }) => body)).toContain('{"n":3}');

  await press('Cancel');
  await press('Delete');
  await press('Delete endpoint');
  await see('Deleted the endpoint');
  expect(await destinationsOf(tenant)).toEqual([]);
});

test("a new target is kept on leaving, and saving it keeps a colleague's new role", async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const customer = service.customer();
  const [first, second] = [await customer.createQueue('old'), await customer.createQueue('new')];
  const visit = await portal.visit();
  const { page, open, press, follow, see, fill } = visit;
  async function leaveAndReturn() {
    await follow('Messages');
    await see('Not saved yet.');
    await page.goBack();
  }
  await open(tenant.appId, 'page=new-aws');
  await fill('Queue, topic or event bus', first.arn);
  const [mine, theirs] = [await createRole(visit, customer, 'mine'), await createRole(visit, customer, 'theirs')];
  await fill('Role ARN', mine.arn);
  await leaveAndReturn();
  await press('Add destination');
  await see('Added the destination');

  const [{ id }] = await destinationsOf(tenant);
  await open(tenant.appId, `page=edit-aws&id=${id}`);
  await fill('Queue, topic or event bus', second.arn);
  await ok(service.api('PATCH', `${tenant.app}/destination/${id}`, { config: { roleArn: theirs.arn } }));
  await leaveAndReturn();
  await press('Save changes');
  await see('Saved the destination');
  expect(await destinationsOf(tenant)).toMatchObject([{ address: second.arn, config: { roleArn: theirs.arn } }]);
});

test.each([
  ['sns', async ({ sns }) => (await sns.send(new CreateTopicCommand({ Name: 'orders' }))).TopicArn],
  ['eventBridge', async ({ events }) => (await events.send(new CreateEventBusCommand({ Name: 'orders' }))).EventBusArn],
])('a destination of type %s is told from its ARN, and takes a test', async (type, create) => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const customer = service.customer();
  const visit = await portal.visit();
  const { open, press, see, fill, pass } = visit;
  await open(tenant.appId, 'page=new-aws');
  await fill('Queue, topic or event bus', await create(customer.clients));
  await fill('Role ARN', (await createRole(visit, customer, type)).arn);
  if (type === 'eventBridge') await fill('Detail type (optional)', 'Webhook');
  await press('Add destination');
  await press('Send test');
  await visit.page.getByLabel('Event type').waitFor();
  await press('Send test');
  await see('Payload');
  await pass(5 * SECOND);
  await see('Accepted');
  const config = type === 'eventBridge' ? { detailType: 'Webhook' } : {};
  expect(await destinationsOf(tenant)).toMatchObject([{ type, config }]);
});
