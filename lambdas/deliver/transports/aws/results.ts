import type { Sent } from '../transport';

/** The status with which the retry rules and the circuit breaker see each `errorCode`. */
const STATUSES = {
  not_allowed: 403,
  assume_role: 403,
  access_denied: 403,
  kms: 403,
  not_found: 404,
  invalid_message: 400,
  too_large: 413,
  throttled: 429,
  aws_error: 503,
  timeout: 0,
  dns: 0,
  connect: 0,
} as const;

export type FailureCode = keyof typeof STATUSES;

const BEFORE_SENDING: readonly FailureCode[] = ['not_allowed', 'assume_role', 'dns'];

/** `response` must be our own words, because it goes into emails. */
export function failure(errorCode: FailureCode, response: string): Sent {
  const connected = errorCode !== 'dns' && errorCode !== 'connect';
  return {
    statusCode: STATUSES[errorCode],
    errorCode,
    response,
    responseTruncated: false,
    connected,
    isUnsent: BEFORE_SENDING.includes(errorCode),
    secretHeaders: [],
  };
}

/** `id` is the one that AWS gave the message or event. */
export function accepted(id = ''): Sent {
  return { statusCode: 200, response: id, responseTruncated: false, connected: true, secretHeaders: [] };
}
