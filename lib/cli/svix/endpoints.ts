import { parseEndpointUrl } from '../../../lambdas/domain/endpoint/url';
import { path } from '../deployment/api';
import { type Endpoint, readExisting } from '../importing/existing';
import { carryOut } from '../importing/plan';
import type { Outcome, Place } from '../importing/report';
import { type Blueprint, DIGEST_KEY, readBlueprint } from './blueprint';
import { planNew, planUpdate, SETTINGS } from './plan';
import { labelOf, read, SvixEndpoint } from './shapes';
import { svixPath } from './source';
import type { SvixMove } from './svix-move';
import { planScript } from './transformation';
import { chooseUid } from './uids';

/** A real run hears this from the API. */
function foreseeRefusal({ report, stack }: SvixMove, place: Place, url: string): void {
  const parsed = parseEndpointUrl(url, stack);
  if (report.isDryRun && 'problem' in parsed) {
    report.add(place, { code: 'refused', detail: `url ${parsed.problem}.` });
  }
}

async function create(
  move: SvixMove,
  place: Place,
  listRoute: string | undefined,
  wanted: Blueprint,
): Promise<Outcome> {
  const { fields, url, headers, secret } = wanted;
  foreseeRefusal(move, place, url);
  const key = 'key' in secret ? secret.key : undefined;
  // The stack's default may be another scheme.
  const settings = { ...SETTINGS, signatureScheme: 'standard' };
  const body = { ...fields, url, headers, secret: key, settings, disabled: true };
  const plan = planNew(wanted, await planScript(move.api, wanted.script));
  const created = listRoute && (await move.write<Endpoint>('POST', listRoute, body));
  await carryOut(move, place, created && listRoute + path`/${created.id}`, plan);
  return 'created';
}

async function update(
  move: SvixMove,
  place: Place,
  route: string,
  wanted: Blueprint,
  ours: Endpoint,
): Promise<Outcome> {
  const hasNewDigest = wanted.fields.metadata[DIGEST_KEY] !== ours.metadata[DIGEST_KEY];
  const script = await planScript(move.api, wanted.script, hasNewDigest ? undefined : route);
  const plan = planUpdate(wanted, await readExisting(move.api, route, ours), script);
  const changes = plan.writes.flatMap((write) => write.changes);
  if (changes.includes('url')) foreseeRefusal(move, place, wanted.url);
  await carryOut(move, place, route, plan);
  return move.outcomeOf(place, changes);
}

/** Copies the endpoints of one application. `appId` is undefined if a dry run would create it. */
export async function copyEndpoints(
  move: SvixMove,
  app: Place,
  svixApp: string,
  appId: string | undefined,
): Promise<void> {
  const listRoute = appId && path`/app/${appId}/endpoint`;
  const existing = listRoute ? await move.api.list<Endpoint>(listRoute) : [];
  const unmatched = new Map(existing.map((endpoint) => [endpoint.uid ?? endpoint.id, endpoint]));

  for await (const page of move.source.pages(`${svixApp}/endpoint`)) {
    for (const item of page) {
      const place = { ...app, endpoint: labelOf(item) };
      await move.copy('endpoints', place, async () => {
        const theirs = read(SvixEndpoint, item);
        const uid = chooseUid(move.report, place, 'ep', theirs);
        // It may have got its uid in Svix since an earlier run.
        const known = unmatched.has(uid) ? uid : theirs.id;
        const ours = unmatched.get(known);
        unmatched.delete(known);
        const wanted = await readBlueprint(move.source, svixApp + svixPath`/endpoint/${theirs.id}`, theirs, uid);
        if (!ours) return create(move, place, listRoute, wanted);
        return update(move, place, listRoute + path`/${ours.id}`, wanted, ours);
      });
      // Svix has it, even if it was too malformed to be matched above.
      unmatched.delete(place.endpoint);
    }
  }
  for (const [endpoint, { disabled }] of unmatched) {
    const detail = 'It is enabled here, and Svix does not have it. If it was deleted or renamed there, delete it here.';
    if (!disabled) move.report.add({ ...app, endpoint }, { code: 'only_here', detail });
  }
}
