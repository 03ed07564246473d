import { createHash } from 'node:crypto';
import type { OAuth2Client } from '../../../../domain/endpoint/secrets';
import {
  afterCure,
  afterRefusal,
  isRefusalStatus,
  type RefusalStatus,
  type TokenFailure,
  type TokenRefusal,
} from '../../../../domain/endpoint/shared-token';
import { SECOND } from '../../../../domain/time';
import { Cache } from '../../../../runtime/cache';
import type { Outbound, Sent } from '../../transport';
import type { HttpClient } from '../client';
import type { Bearer } from '../request';
import { type Obtained, obtainToken } from './obtain';
import { requestToken, type TokenSource } from './token-request';
import { TokenRow, type TokenStorage } from './token-row';
import { TokenSlot } from './token-slot';

/** A token has at most 16 KiB. */
const MAX_CLIENTS = 2000;

type Post = (outbound: Outbound, bearer: Bearer) => Promise<Sent>;
export type OAuth2Sender = (outbound: Outbound, client: OAuth2Client, url: string) => Promise<Sent>;

/** With the secret in the key, only one who could fetch a token gets it from the cache, and only in the same application. */
function cacheKey(appId: string, source: TokenSource): string {
  return createHash('sha256')
    .update(JSON.stringify([appId, source]))
    .digest('base64');
}

/** With no status, it is retried like a failure to connect, whatever the token server returned. */
function noToken({ tokenUrl }: OAuth2Client, { problem, retryAfter }: TokenFailure, wanted: string): Sent {
  const response = `The OAuth2 token server ${new URL(tokenUrl).host} gave no ${wanted}. ${problem}`;
  return { statusCode: 0, errorCode: 'oauth2', response, retryAfter, connected: false, secretHeaders: [] };
}

const secondOf = (at: number): number => Math.floor(at / SECOND);

/**
 * Whether another token is worth a try. An attempt can meet two that have ended: the worker's own, and the one in the
 * endpoint's row. A 403 for a new token has another cause.
 */
function mayHaveEnded({ isNew }: Obtained, status: RefusalStatus, earlierTries: number): boolean {
  return isNew ? status === 401 && earlierTries === 0 : earlierTries < 2;
}

/** Makes attempts with a bearer token. The token requests and all tries share the attempt's one deadline. */
export function createOAuth2Sender(http: HttpClient, storage: TokenStorage, post: Post): OAuth2Sender {
  const cache = new Cache<TokenSlot>(MAX_CLIENTS);
  return async (outbound, client, url) => {
    const { endpoint, secrets, atMostOnce, timeoutMs } = outbound;
    const deadline = Date.now() + timeoutMs;
    const timeLeft = (): number => Math.max(1, deadline - Date.now());
    // The certificate and its CA were given for the endpoint's origin.
    const isSameOrigin = new URL(url).origin === new URL(client.tokenUrl).origin;
    const source = { client, clientCertificate: isSameOrigin ? secrets.clientCertificate : undefined };
    const key = cacheKey(endpoint.appId, source);
    const slot = cache.get(key) ?? cache.keep(key, new TokenSlot());
    const row = new TokenRow(storage, endpoint, timeoutMs);
    function getToken(refusal?: TokenRefusal): Promise<Obtained | TokenFailure> {
      const wish = { refusal, isOnlyChance: atMostOnce, timeoutMs, timeLeft };
      return slot.get(wish, () => obtainToken(row, wish, (ms) => requestToken(http, source, ms)));
    }

    let token = await getToken();
    if ('problem' in token) return { ...noToken(client, token, 'token'), isUnsent: true };
    const earlier: string[] = [];
    let refusedWith: RefusalStatus | undefined;
    for (;;) {
      const bearer = { token: token.token, related: [client.clientSecret, ...earlier] };
      // Getting a token can take seconds, and some verifiers allow a timestamp to be only a few seconds old.
      const signedAt = secondOf(Date.now()) > secondOf(outbound.at) ? Date.now() : undefined;
      const result = await post({ ...outbound, at: signedAt ?? outbound.at, timeoutMs: timeLeft() }, bearer);
      const sent = { ...result, signedAt };
      const status = sent.statusCode;
      if (!isRefusalStatus(status)) {
        const cured = token.isForced && refusedWith;
        if (cured) await row.change((shared) => afterCure(shared, cured));
        return sent;
      }
      if (!mayHaveEnded(token, status, earlier.length)) return sent;

      const refusal: TokenRefusal = { tokenId: token.id, status };
      if (atMostOnce) {
        slot.forget(token);
        await row.change((shared) => afterRefusal(shared, refusal, true, Date.now()));
        return sent;
      }
      const next = await getToken(refusal);
      if ('problem' in next) {
        const { secretHeaders, sentAccept, sentSvixHeaders } = sent;
        const refused = { secretHeaders, sentAccept, sentSvixHeaders, signedAt };
        return { ...noToken(client, next, `new token after the endpoint returned ${status}`), ...refused };
      }
      if (next.id === token.id) return sent;
      earlier.push(token.token);
      [token, refusedWith] = [next, status];
    }
  };
}
