import { unmarshall } from '@aws-sdk/util-dynamodb';
import { expect, test } from 'vitest';
import { attemptOut, requestOut } from '../../lambdas/api/messages/views';
import { maskedHeaders } from '../../lambdas/domain/delivery/attempt';
import { toEndpointAttempt } from '../../lambdas/store/history';
import { sampledContents } from './contents';

test('an attempt of release 0.1 shows no header that it did not send, and does not claim to be whole or cut', () => {
  const rows = sampledContents('0.1').filter(({ kind }) => kind.startsWith('v1 row: attempt'));
  expect(rows.length).toBeGreaterThan(1);
  for (const { item } of rows) {
    const found = toEndpointAttempt(unmarshall(item));
    const { responseHeaders, responseTruncated } = attemptOut('msg_1', found);
    expect([responseHeaders, responseTruncated]).toEqual([{}, null]);
    expect(maskedHeaders({ id: 'msg_1', eventType: 'a' }, found.attempt)).not.toHaveProperty('accept');
  }
});

test.each(['0.1', '0.2'])('an attempt of release %s does not guess its request', (release) => {
  const rows = sampledContents(release).filter(({ kind }) => kind.startsWith('v1 row: attempt'));
  expect(rows.length).toBeGreaterThan(1);
  for (const { item } of rows) {
    const { attempt } = toEndpointAttempt(unmarshall(item));
    expect(requestOut(attempt)).toMatchObject({ method: null, url: null, bodyChanged: null });
    const tokenless = { ...attempt, statusCode: 0, errorCode: 'oauth2' };
    expect([requestOut(tokenless).sent, maskedHeaders({ id: 'msg_1', eventType: 'a' }, tokenless)]).toEqual([null, {}]);
  }
});
