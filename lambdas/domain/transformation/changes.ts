import type { Signing } from '../../signatures';
import { createMask, cutToBytes, SHORTEST_SECRET } from '../delivery/excerpt';
import { HEADER_NAME, HEADER_VALUE, layHeaders } from '../endpoint/custom-headers';
import type { Endpoint } from '../endpoint/endpoint';
import { type EndpointSecrets, inLowerCase } from '../endpoint/secrets';
import { takenHeader } from '../endpoint/signing';
import { addressOf, fullUrl } from '../endpoint/target';
import { MASK } from '../endpoint/url-mask';
import { LIMITS } from '../limits';
import { describeFailure, failure, type Returned, type ScriptFailure, type Transformation } from './script';
import { shownPath } from './shown-path';
import { changedUrl } from './url';

export const METHODS = ['POST', 'PUT'] as const;
export type Method = (typeof METHODS)[number];

/** What a script changed in a request. What is absent stays as it is. */
export interface Changes {
  readonly kind: 'changes';
  readonly method: Method;
  /** In full. */
  readonly url?: string;
  /** What history may show of `url`. */
  readonly shownPath?: string;
  /** The endpoint's own, with the script's laid over them. */
  readonly headers?: EndpointSecrets['headers'];
  readonly payload?: string;
}

function changedHeaders(
  returned: unknown,
  signing: Signing,
  secrets: EndpointSecrets,
): Pick<Changes, 'headers'> | ScriptFailure {
  if (typeof returned !== 'object' || Array.isArray(returned)) return failure('headers must be an object');
  const entries = Object.entries(returned ?? {});
  if (entries.length === 0) return {};
  for (const [name, value] of entries) {
    if (name.length > LIMITS.nameLength || !HEADER_NAME.pattern.test(name)) {
      return failure(`Each key of headers ${HEADER_NAME.problem}`);
    }
    if (typeof value !== 'string' || !HEADER_VALUE.pattern.test(value)) {
      return failure(`headers.${name} ${HEADER_VALUE.problem}`);
    }
  }
  const own = Object.fromEntries(entries.map(([name, value]) => [name, value.trim()]));
  if ((secrets.basicAuth !== undefined || secrets.oauth2) && inLowerCase(own).authorization !== undefined) {
    return failure("headers.authorization is filled by the endpoint's own credentials");
  }
  const taken = takenHeader(signing, own);
  if (taken) return failure(`headers.${taken} is set by the endpoint's signature scheme`);
  const laid = layHeaders(secrets.headers, own);
  return 'headers' in laid ? laid : failure(`headers${laid.name ? `.${laid.name}` : ''} ${laid.problem}`);
}

/** Holds what a script returned to the rules. They are applied outside the function in which the script ran. */
export function changesOf(
  returned: Returned,
  { target, policy }: Pick<Endpoint, 'target' | 'policy'>,
  secrets: EndpointSecrets,
): Changes | ScriptFailure {
  const { payload, headers = null, url = addressOf(target) } = returned;
  const method = METHODS.find((one) => one === (returned.method ?? 'POST'));
  if (!method) return failure(`method must be ${METHODS.join(' or ')}`);
  const ofHeaders = changedHeaders(headers, policy, secrets);
  if ('error' in ofHeaders) return ofHeaders;
  if (target.kind !== 'http' && (method !== 'POST' || ofHeaders.headers || url !== addressOf(target))) {
    return failure('The script of a destination can change payload and cancel, but not method, url or headers');
  }
  const ofUrl = url === addressOf(target) ? {} : changedUrl(url, fullUrl(target, secrets));
  if ('problem' in ofUrl) return failure(`url ${ofUrl.problem}`);
  const shown = 'url' in ofUrl && { shownPath: shownPath(String(url), secrets.transformation?.variables) };
  return { kind: 'changes', method, payload, ...ofHeaders, ...ofUrl, ...shown };
}

/** The error as history keeps it. Unlike in a response, even the shortest value of a variable is masked. */
export function maskedError(failed: ScriptFailure, variables: Transformation['variables']): string {
  const values = Object.values(variables).filter(Boolean);
  const error = values
    .filter(({ length }) => length < SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length)
    .reduce((text, value) => text.replaceAll(value, '\0'), createMask({ keys: values })(failed.error))
    .replaceAll('\0', MASK);
  return cutToBytes(describeFailure({ ...failed, error }), LIMITS.failureExcerptBytes);
}
