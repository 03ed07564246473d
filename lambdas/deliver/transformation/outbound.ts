import type { Changes } from '../../domain/transformation/changes';
import type { Outbound } from '../transports/transport';

/**
 * The script's URL and headers take the place of the endpoint's own among its secrets. So they are masked where a
 * response echoes them, and history shows only the masked path and the headers' names.
 */
export function withChanges(outbound: Outbound, { method, url, shownPath, headers }: Changes): Outbound {
  const { endpoint, secrets } = outbound;
  const changed = { ...outbound, method, shownPath, secrets: { ...secrets, headers: headers ?? secrets.headers } };
  if (url === undefined) return changed;
  const target = { ...endpoint.target, isMasked: true };
  return { ...changed, endpoint: { ...endpoint, target }, secrets: { ...changed.secrets, url } };
}
