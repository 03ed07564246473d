import { expect, test } from 'vitest';
import { SECOND } from '../../lambdas/domain/time';
import { ok, startTenant } from '../support/tenants';
import { LAG_MS, portalFixture } from './fixture';

const portal = portalFixture();

const storedFilter = async ({ endpoint }) => (await portal.service().api('GET', `${endpoint}/settings`)).text;

test('a filter is built from rows, previewed, and then leaves messages out', async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const earlier = await tenant.publish('{"id":9007199254740993,"code":"7"}');
  await service.advance(LAG_MS + SECOND);
  const { page, open, press, follow, see, text, fill, audit, loseResponse } = await portal.visit();
  const condition = (n) => page.getByRole('group', { name: `condition ${n}` });
  await open(tenant.appId, `page=advanced&id=${tenant.endpointId}`);
  await follow('Add filter');
  await condition(1).getByLabel('Field').fill('id');
  await condition(1).getByLabel('Type').selectOption('Number');
  await condition(1).getByLabel('Value').fill('9,007');
  await press('Save filter');
  await see('The value for id must be a number');
  await condition(1).getByLabel('Value').fill('9007199254740993');
  await page.getByRole('button', { name: 'Add condition' }).dblclick();
  expect(await condition(3).count()).toBe(0);
  await condition(2).getByLabel('Field').fill('code');
  await condition(2).getByLabel('Value').fill('7');

  for (const [sample, verdict] of [
    ['\ufeff{"id":9007199254740993,"code":"7"}\r\n', 'passes the filter'],
    ['{"id":9007199254740992,"code":"7"}', 'leaves this message out'],
    ['{"id":9007199254740993,"code":7}', 'leaves this message out'],
    ['{"id":1},"code":"x"', 'The sample payload is not valid JSON'],
  ]) {
    await fill('Sample payload', sample);
    expect(await text()).not.toMatch(/passes the filter|leaves this message out/);
    await press('Preview');
    await see(verdict);
  }
  await page.getByLabel('Try it on').selectOption(earlier);
  await press('Preview');
  await see('passes the filter');
  await audit();

  await press('JSON');
  expect(await page.getByLabel('Event pattern').inputValue()).toContain('9007199254740993');
  await press('Rows');
  await loseResponse('PATCH /settings');
  await press('Save filter');
  await see('It may have worked all the same');
  await press('Save filter');
  await see('id is 9007199254740993 and code is "7"');
  await audit();
  expect(await storedFilter(tenant)).toContain('"filter":{"id":[9007199254740993],"code":["7"]}');

  const wanted = await tenant.publish('{"id":9007199254740993,"code":"7"}');
  const unwanted = await tenant.publish('{"id":9007199254740993,"code":7}');
  await service.advance(SECOND);
  expect([...tenant.accepted()]).toEqual([earlier, wanted]);
  await open(tenant.appId, `page=message&id=${unwanted}`);
  await see("The endpoint's filter left it out.");

  await open(tenant.appId, `page=advanced&id=${tenant.endpointId}`);
  await press('Remove filter');
  await press('Remove filter');
  await see('Removed the filter');
  expect(await storedFilter(tenant)).toContain('"filter":null');
});

test('a filter that rows cannot express stays JSON, and a mistake in it is named by its place', async () => {
  const service = portal.service();
  const tenant = await startTenant(service);
  const filter = '{"$or":[{"id":[9007199254740993]},{"total":[{"numeric":[">",1.10]}]}]}';
  await ok(service.api('PATCH', `${tenant.endpoint}/settings`, `{"filter":${filter}}`));
  const { page, open, press, see, fill, audit } = await portal.visit();
  await open(tenant.appId, `page=filter&id=${tenant.endpointId}`);
  await press('Rows');
  await see('Rows cannot express this filter');
  const shown = await page.getByLabel('Event pattern').inputValue();
  await fill('Event pattern', shown.replace('1.10', '"1"'));
  await press('Save filter');
  await see('In the filter, the value for total must be a number.');
  await audit();
  await fill('Event pattern', '{"shop": [{"prefix": "eu-"}], "shop": [{"anything-but": "eu-test"}]}');
  await press('Rows');
  await see('Rows cannot express this filter');
  await press('Save filter');
  await see('In the filter, shop is named twice');
  await fill('Event pattern', shown);
  await press('Save filter');
  await see('Saved the filter');
  expect(await storedFilter(tenant)).toContain(`"filter":${filter}`);
});

test('a mistake in a row is named by its field, once', async () => {
  const tenant = await startTenant(portal.service(), undefined, {
    settings: { filter: { amount: [{ numeric: ['>', 1, '<', 5] }] } },
  });
  const { page, open, press, see } = await portal.visit();
  await open(tenant.appId, `page=filter&id=${tenant.endpointId}`);
  await page.getByLabel('Value').first().fill('9');
  await press('Save filter');
  await see('lower bound that');
  expect(await page.getByRole('alert').allInnerTexts()).toEqual([
    'In the filter, the comparison for amount must have a lower bound that is less than its upper bound.',
  ]);
});

test("a preview's late result is not shown for a filter that has changed since", async () => {
  const tenant = await startTenant(portal.service(), undefined, { settings: { filter: { n: [1] } } });
  const { page, open, press, text, fill, delayResponse } = await portal.visit();
  await open(tenant.appId, `page=filter&id=${tenant.endpointId}`);
  await fill('Sample payload', '{"n":1}');
  const { served, release } = await delayResponse('POST /preview');
  await press('Preview');
  await served;
  await fill('Value', '2');
  release();
  await page.locator('.spinner').waitFor({ state: 'detached' });
  expect(await text()).not.toContain('passes the filter');
});

test.each([
  ['endpoint', 'Add endpoint', []],
  ['polling endpoint', 'Add polling endpoint', ['Add a polling endpoint']],
])('a new %s gets its filter in the request that creates it', async (_, confirm, links) => {
  const service = portal.service();
  const { id: appId } = await ok(service.api('POST', '/app', { name: 'Shop' }));
  await ok(service.api('PATCH', `/app/${appId}/settings`, { allowOrdering: true }));
  const all = async () => (await ok(service.api('GET', `/app/${appId}/endpoint?with_destinations=true`))).data;
  const { page, open, press, follow, see, fill, audit } = await portal.visit();
  await open(appId, 'page=new-endpoint');
  for (const link of links) await follow(link);
  if (links.length === 0) await fill('URL', (await service.receiver()).url);
  await page.getByLabel('Filter by payload').check();
  await press(confirm);
  await see('The filter must name at least one field');
  await audit();
  await press('JSON');
  await fill('Event pattern', '{"id": 1}');
  await press(confirm);
  await see('In the filter, id must be a list');
  expect(await all()).toEqual([]);

  const changes = [];
  page.on('request', (request) => request.method() === 'GET' || changes.push(request.url().split('/').at(-1)));
  await fill('Event pattern', '{"id": [9007199254740993]}');
  await press(confirm);
  await see('Added the');
  const [{ id }] = await all();
  expect(await storedFilter({ endpoint: `/app/${appId}/endpoint/${id}` })).toContain('{"id":[9007199254740993]}');
  expect(changes).toEqual(['filter-check', links.length > 0 ? 'destination' : 'endpoint']);
});

test('the form says what “exists” misses, and asks before it saves a filter that passes no recent message', async () => {
  const service = portal.service();
  const tenant = await startTenant(service, undefined, { eventTypes: ['order.paid'] });
  await tenant.publish({ customer: { id: 1 } });
  await tenant.publish({ customer: { id: 2 } });
  await tenant.publishOfType('other', { customer: 3 });
  await service.advance(LAG_MS + SECOND);
  const { page, context, open, press, see, text, fill, audit, loseResponse } = await portal.visit();
  const question = 'This filter passes none of the recent messages';
  const editor = `page=filter&id=${tenant.endpointId}`;
  await open(tenant.appId, editor, { capabilities: ['ViewBase', 'ManageEndpoint'] });
  await fill('Field', 'customer');
  await page.getByLabel('Operator').selectOption('exists');
  await see('If customer is an object, this matches no message. Name a field inside it, such as customer.id.');
  await context.clock.setFixedTime(service.now());
  await press('Save filter');
  await see('It leaves out all 2 recent messages');
  // The second click of a double click is no reply.
  await page.getByRole('button', { name: 'Save filter anyway' }).click();
  await audit();
  expect(await storedFilter(tenant)).toContain('"filter":null');
  await fill('Field', 'customer.id');
  expect(await text()).not.toContain(question);
  await press('Save filter');
  await see('customer.id exists');

  await open(tenant.appId, editor);
  await fill('Field', 'later');
  await loseResponse('POST /filter-check');
  await press('Save filter');
  await see('The filter could not be tried on the recent messages');
  await ok(service.api('PATCH', `${tenant.endpoint}/settings`, { filter: { theirs: [1] } }));
  await press('Save filter anyway');
  await see('The filter changed while you were editing');
  await press('Save filter anyway');
  await see('later exists');

  await open(tenant.appId, 'page=new-endpoint');
  await fill('URL', tenant.receiver.url);
  await page.getByLabel('Filter by payload').check();
  await fill('Field', 'nothing');
  await page.getByLabel('Operator').selectOption('exists');
  await press('Add endpoint');
  await see(question);
  await press('Add endpoint anyway');
  await see('Added the endpoint');
});
