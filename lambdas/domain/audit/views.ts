import { type ApiKey, isToken } from '../api-key';
import type { Application } from '../application';
import { type Endpoint, isDeleted, isDestination } from '../endpoint/endpoint';
import type { Health } from '../endpoint/health/health';
import type { Target } from '../endpoint/target';
import { isOrdered } from '../ordering/settings';
import { iso } from '../time';
import type { Subject } from './entry';

/**
 * What the audit log compares. Each view names what it leaves out or rewords, and takes the rest as it is,
 * so a new field is audited without a line here.
 */

export type Fields = Readonly<Record<string, unknown>>;

export interface View {
  readonly subject: Subject;
  /** Absent once it is deleted. */
  readonly fields?: Fields;
}

export function applicationView(application: Application): View {
  const { id, createdAt: _created, updatedAt: _updated, deletedAt, log, notificationEmails, ...rest } = application;
  const contacts = notificationEmails.length > 0 ? notificationEmails : undefined;
  const fields = { ...rest, notificationEmails: contacts, allowOrdering: log === 'on' };
  const subject = { objectType: 'application', objectId: id, appId: id } as const;
  return { subject, fields: deletedAt === undefined ? fields : undefined };
}

/** All of health that is a decision. The rest is bookkeeping. */
function statusOf({ mode }: Health): string {
  if (mode.kind === 'disabled') return `disabled (${mode.reason})`;
  return mode.kind === 'paused' ? 'paused' : 'enabled';
}

function targetFields(target: Target): Fields {
  if (target.kind === 'http') return { url: target.url };
  if (target.kind === 'pollingEndpoint') return { type: target.kind };
  const { kind, ...rest } = target;
  return { type: kind, ...rest };
}

export function endpointView(endpoint: Endpoint): View {
  const { id, appId, description, svixVersion, subscription, target, policy, health, ...others } = endpoint;
  const { createdAt: _c, updatedAt: _u, subscribedAt: _a, widened: _w, ...stored } = others;
  const { isTransformed: _t, encryptedSecrets: _s, ...rest } = stored;
  const { usesOAuth2: _o, ordering, ...settings } = policy;
  const { from: _from, until: _until, ...order } = ordering ?? {};
  const fields = {
    ...targetFields(target),
    status: statusOf(health),
    ...subscription,
    ...settings,
    ordered: isOrdered(ordering),
    ...order,
    description: description || undefined,
    version: svixVersion,
    ...rest,
  };
  const objectType = isDestination(endpoint) ? 'destination' : 'endpoint';
  const subject = { objectType, objectId: id, appId, endpointId: id } as const;
  return { subject, fields: isDeleted(endpoint) ? undefined : fields };
}

/** A token has none: one is made for every visit to the portal, and stays a single write. */
export function keyView(key: ApiKey): View | undefined {
  if (isToken(key)) return undefined;
  const { id, appId, endpointId, hash: _hash, maker: _maker, createdAt: _at, expiresAt, revokedAt, ...rest } = key;
  const fields = { ...rest, expiresAt: iso(expiresAt) ?? undefined };
  const subject = { objectType: 'key', objectId: id, appId, endpointId } as const;
  return { subject, fields: revokedAt === undefined ? fields : undefined };
}
