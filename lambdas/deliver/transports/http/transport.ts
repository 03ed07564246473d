import { createMask } from '../../../domain/delivery/excerpt';
import { addressOf, fullUrl } from '../../../domain/endpoint/target';
import { LIMITS } from '../../../domain/limits';
import type { Outbound, Sent, Transport } from '../transport';
import { createHttpClient } from './client';
import { createOAuth2Sender, type OAuth2Sender } from './oauth2/sender';
import type { TokenStorage } from './oauth2/token-row';
import { type Bearer, buildRequest } from './request';
import { directivesOf, excerpt, keptOf } from './response';

export function createHttpTransport(storage: TokenStorage): Transport {
  const { allowedNetworks } = storage.store.settings;
  const client = createHttpClient({ allowedNetworks });
  let oauth2Sender: OAuth2Sender | undefined;

  async function post(outbound: Outbound, bearer?: Bearer): Promise<Sent> {
    const { endpoint, secrets, method, shownPath, body, timeoutMs, atMostOnce } = outbound;
    const { headers, secretHeaders, confidential } = buildRequest(outbound, bearer);
    const { clientCertificate } = secrets;
    const url = fullUrl(endpoint.target, secrets);
    const exchange = await client.post({ url, method, headers, body, timeoutMs, clientCertificate, atMostOnce });
    const mask = createMask(confidential);
    const sent = { secretHeaders, sentAccept: true, sentSvixHeaders: outbound.svixHeaders || undefined };
    if (exchange.kind === 'error') {
      const { code: errorCode, message, connected = false, isRepeat } = exchange;
      const failed = { statusCode: 0, errorCode, connected, isUnsent: !connected && !isRepeat };
      return { ...sent, ...failed, ...excerpt(message, mask, LIMITS.failureExcerptBytes) };
    }
    return {
      ...sent,
      statusCode: exchange.status,
      connected: true,
      retryAfter: exchange.headers.get('retry-after'),
      directives: directivesOf(exchange),
      ...keptOf(exchange, mask, [addressOf(endpoint.target), ...secretHeaders, ...(shownPath ? [shownPath] : [])]),
    };
  }

  return {
    async send(outbound) {
      const { endpoint, secrets } = outbound;
      if (!secrets.oauth2) return post(outbound);
      oauth2Sender ??= createOAuth2Sender(client, storage, post);
      return oauth2Sender(outbound, secrets.oauth2, fullUrl(endpoint.target, secrets));
    },
  };
}
