import { createHash } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { EndpointCertificate } from '../../../domain/endpoint/secrets';
import { createAddressFinder } from './addresses';
import { Connection, type HttpResponse } from './connection';
import { describeFailure, type Failure, type FailureContext, timeoutFailure } from './failures';
import { createLookup, type Lookup } from './lookup';
import { IdlePool } from './pool';

export type Exchange = HttpResponse | Failure;

export interface PostRequest {
  readonly url: string;
  /** POST by default. */
  readonly method?: string;
  readonly headers: Record<string, string>;
  readonly body: Uint8Array;
  /** Covers everything from the DNS look-up to the end of the response. */
  readonly timeoutMs: number;
  readonly clientCertificate?: EndpointCertificate;
  /**
   * Never send the request twice. By default it is sent again when a reused socket closes before any response byte.
   * That nearly always means a stale keep-alive socket, but it looks the same as a receiver that crashed.
   */
  readonly atMostOnce?: boolean;
}

export interface HttpClient {
  /** Rejects only for our own faults, such as a lack of file descriptors. */
  post(request: PostRequest): Promise<Exchange>;
  /** Closes idle connections now, and the others as their requests end. */
  close(): Promise<void>;
}

export interface HttpClientOptions {
  readonly allowedNetworks: readonly string[];
  readonly lookup?: Lookup;
  /** Trusted in place of the public authorities. */
  readonly ca?: string | string[];
}

export function createHttpClient({ allowedNetworks, lookup = createLookup(), ca }: HttpClientOptions): HttpClient {
  const findAddresses = createAddressFinder(allowedNetworks, lookup);
  const pool = new IdlePool();
  let sharedContext: SecureContext | undefined;
  let closed = false;

  function secureContextFor(url: URL, certificate: EndpointCertificate | undefined): SecureContext | undefined {
    if (url.protocol !== 'https:') return undefined;
    if (!certificate) {
      sharedContext ??= createSecureContext({ ca });
      return sharedContext;
    }
    return createSecureContext({ cert: certificate.cert, key: certificate.key, ca: certificate.ca || ca });
  }

  async function post(request: PostRequest): Promise<Exchange> {
    const { headers, body, timeoutMs, clientCertificate } = request;
    const url = new URL(request.url);
    const key = poolKey(url, clientCertificate);
    const connect = (): Connection =>
      new Connection({ url, findAddresses, secureContext: secureContextFor(url, clientCertificate) });
    const send = (): Promise<HttpResponse> => connection.post(url.pathname + url.search, headers, body, request.method);

    let connection: Connection;
    try {
      connection = (request.atMostOnce ? undefined : pool.take(key)) ?? connect();
    } catch (error) {
      if (!clientCertificate) throw error;
      return unusableCertificate(error as NodeJS.ErrnoException);
    }

    let timedOut = false;
    let isRepeat = false;
    const deadline = setTimeout(() => {
      timedOut = true;
      connection.close();
    }, timeoutMs);

    try {
      const response = await send().catch((error: Error) => {
        if (timedOut || !connection.wasStale(error)) throw error;
        connection.close();
        isRepeat = true;
        connection = connect();
        return send();
      });
      if (connection.isOpen && !closed) pool.put(key, connection);
      else connection.close();
      return response;
    } catch (error) {
      const context: FailureContext = { stage: connection.stage, url, hasClientCertificate: !!clientCertificate?.cert };
      connection.close();
      const failure = timedOut ? timeoutFailure(context, timeoutMs) : describeFailure(error as Error, context);
      if (!failure) throw error;
      if (context.stage === 'response') return { ...failure, connected: true };
      return isRepeat ? { ...failure, isRepeat } : failure;
    } finally {
      clearTimeout(deadline);
    }
  }

  async function close(): Promise<void> {
    closed = true;
    pool.close();
  }

  return { post, close };
}

/**
 * The pool key covers the private key too: a certificate is public, so it alone must not give access to its owner's
 * mTLS connection.
 */
function poolKey(url: URL, certificate: EndpointCertificate | undefined): string {
  if (!certificate) return url.origin;
  const identity = JSON.stringify([certificate.cert, certificate.key, certificate.ca]);
  return `${url.origin} ${createHash('sha256').update(identity).digest('base64')}`;
}

function unusableCertificate({ code }: NodeJS.ErrnoException): Failure {
  const advice = 'Set it again, as a PEM certificate with its own unencrypted key';
  return { kind: 'error', code: 'tls', message: `The endpoint's client certificate is unusable (${code}). ${advice}.` };
}
