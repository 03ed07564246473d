export type FailureCode = 'timeout' | 'dns' | 'connect' | 'tls' | 'forbidden_address' | 'protocol';

export interface Failure {
  readonly kind: 'error';
  readonly code: FailureCode;
  /** For the endpoint's owner: what happened and what to fix. */
  readonly message: string;
  /** A connection was made, so the receiver may have seen the request. */
  readonly connected?: boolean;
  /** The request had already gone out once, on a reused socket that then closed. */
  readonly isRepeat?: boolean;
}

/** How far an exchange got. */
export type Stage = 'lookup' | 'connect' | 'handshake' | 'response';

export interface FailureContext {
  readonly stage: Stage;
  readonly url: URL;
  readonly hasClientCertificate: boolean;
}

/** A failure that already has its code and its message for the endpoint's owner. */
export class ExchangeError extends Error {
  constructor(
    readonly failureCode: FailureCode,
    message: string,
  ) {
    super(message);
  }
}

/** The function ran out of memory or file descriptors. */
const OUR_FAULTS = new Set(['EMFILE', 'ENFILE', 'ENOMEM', 'ENOBUFS', 'EAI_MEMORY']);
const HANG_UPS = new Set(['ECONNRESET', 'ECONNABORTED', 'EPIPE']);
/** On Lambda, getaddrinfo can report EBUSY for a name that does not exist. */
const NO_SUCH_NAME = new Set(['ENOTFOUND', 'EBUSY']);

const INCOMPLETE_CHAIN =
  'its issuer is unknown. Most often the intermediate certificate is missing: serve the full chain (fullchain.pem)';
const UNTRUSTED = 'it is self-signed or from a private authority. Use a certificate from a public authority';
const CERTIFICATE_FAULTS: Record<string, string> = {
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: INCOMPLETE_CHAIN,
  UNABLE_TO_GET_ISSUER_CERT: INCOMPLETE_CHAIN,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: INCOMPLETE_CHAIN,
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  CERT_HAS_EXPIRED: 'it has expired. Renew it',
  CERT_NOT_YET_VALID: 'it is not valid yet. Check its start date',
  ERR_TLS_CERT_ALTNAME_INVALID: 'it is for another host name. Correct the URL, or add the name to the certificate',
};

function codeOf(error: Error): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

export function isOurFault(error: Error): boolean {
  return OUR_FAULTS.has(codeOf(error));
}

export function isHangUp(error: Error): boolean {
  return HANG_UPS.has(codeOf(error));
}

function failure(code: FailureCode, message: string): Failure {
  return { kind: 'error', code, message };
}

export function timeoutFailure({ stage, url }: FailureContext, timeoutMs: number): Failure {
  const limit = `${timeoutMs / 1000} s`;
  const messages: Record<Stage, string> = {
    lookup: `The DNS look-up of ${url.hostname} timed out after ${limit}. Check the domain's name servers.`,
    connect: `Connecting to ${url.host} timed out after ${limit}. Check that the server is up and no firewall blocks our requests.`,
    handshake: `The TLS handshake with ${url.host} timed out after ${limit}. Check that this port serves HTTPS.`,
    response: `The request to ${url.host} timed out after ${limit}. Return a 2xx first and do the work afterwards.`,
  };
  return failure('timeout', messages[stage]);
}

/** Describes an error as the receiver's failure. Returns undefined when the fault is ours. */
export function describeFailure(error: Error, context: FailureContext): Failure | undefined {
  const { stage, url } = context;
  const code = codeOf(error);
  if (error instanceof ExchangeError) return failure(error.failureCode, error.message);
  if (isOurFault(error)) return undefined;
  if (code === 'ERR_INVALID_CHAR' || code === 'ERR_INVALID_HTTP_TOKEN') {
    return failure('protocol', `The request cannot be sent: ${error.message}. Check the endpoint's custom headers.`);
  }
  if (stage === 'lookup') {
    const advice = NO_SUCH_NAME.has(code) ? "the URL's spelling and the domain's records" : "the domain's name servers";
    return failure('dns', `The DNS look-up of ${url.hostname} failed (${code}). Check ${advice}.`);
  }
  if (stage === 'connect') {
    const advice = code === 'ECONNREFUSED' ? 'that the server is listening on this port' : 'its address and firewall';
    return failure('connect', `Connecting to ${url.host} failed (${code}). Check ${advice}.`);
  }
  // TLS 1.3 refuses a client certificate only after our side of the handshake is over.
  if (stage === 'handshake' || code.startsWith('ERR_SSL_')) return failure('tls', tlsMessage(code, context));
  if (isHangUp(error)) {
    // Many servers refuse a client certificate, or the lack of one, by hanging up.
    const also = url.protocol === 'https:' ? ', and whether it needs a client certificate that it trusts' : '';
    return failure('connect', `${url.host} closed the connection without a response. Check the server's log${also}.`);
  }
  if ('syscall' in error) return failure('connect', `The connection to ${url.host} broke (${code}).`);
  // Whatever else comes out of the parser was caused by the bytes that the receiver sent.
  return failure('protocol', `${url.host} did not send a valid HTTP/1.1 response. Check the URL's scheme and port.`);
}

function tlsMessage(code: string, { url, hasClientCertificate }: FailureContext): string {
  const fault = CERTIFICATE_FAULTS[code];
  if (fault) return `The certificate of ${url.host} was refused (${code}): ${fault}.`;
  const failed = `The TLS handshake with ${url.host} failed (${code}).`;
  if (/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/.test(code)) return `${failed} This port does not serve HTTPS.`;
  if (/ALERT_(.*CERTIFICATE|UNKNOWN_CA|ACCESS_DENIED)/.test(code)) {
    return hasClientCertificate
      ? `${failed} The server refused the endpoint's client certificate.`
      : `${failed} The server asks for a client certificate: add one to the endpoint's settings.`;
  }
  return `${failed} Check the server's certificate, that it offers TLS 1.2 or later, and any client certificate it needs.`;
}
