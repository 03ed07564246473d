import type { Delivery } from '../domain/delivery/state';
import type { EndpointRef } from '../domain/endpoint/endpoint';
import type { ReplayTask } from '../domain/task';
import { DAY } from '../domain/time';
import { type Codec, objectOf } from './core/codec';
import { changeDocument, type DocumentKind, getDocument, REMOVE } from './core/documents';
import type { Key } from './core/rows';
import type { Store } from './core/store';
import { deliveryKey, hydrateDeliveries } from './deliveries';
import { TASKS } from './tasks';

/** Names an endpoint's latest bulk replay. It is ignored once that task has ended, so it never has to be deleted. */
export interface ReplayClaim {
  /** As it began. Its own row is written after the claim, by whichever request gets there first. */
  readonly task: ReplayTask;
  /** The endpoint's, at the time. */
  readonly epoch: number;
}

/** In the application's partition, with which it is erased. */
function keyOf({ appId, endpointId }: EndpointRef): Key {
  return { pk: appId, sk: `REPLAY#${endpointId}` };
}

const CLAIMS: DocumentKind<ReplayClaim> = {
  codec: objectOf<ReplayClaim>({ task: { name: 'task', codec: TASKS.codec as Codec<ReplayTask> }, epoch: 'epoch' }),
  keyOf: ({ task }) => keyOf(task.work),
  expiresAt: ({ task }) => task.createdAt + 90 * DAY,
};

const CLAIMS_OF = {
  endpoint: CLAIMS,
  /** Names the latest `replay-missing` that a token of the application has started, at any endpoint. */
  tokens: { ...CLAIMS, keyOf: ({ task }) => keyOf({ appId: task.work.appId, endpointId: 'tokens' }) },
} satisfies Record<string, DocumentKind<ReplayClaim>>;

/** Writes the claim if there is none, or only that of the task `endedId`. Returns the claim that then stands. */
export async function claimReplay(
  store: Store,
  of: keyof typeof CLAIMS_OF,
  claim: ReplayClaim,
  endedId?: string,
): Promise<ReplayClaim> {
  const kind = CLAIMS_OF[of];
  const take = (current?: ReplayClaim): ReplayClaim => (current && current.task.id !== endedId ? current : claim);
  return (await changeDocument(store, kind, kind.keyOf(claim), take)) ?? claim;
}

export async function latestReplayId(store: Store, endpoint: EndpointRef): Promise<string | undefined> {
  return (await getDocument(store, CLAIMS, keyOf(endpoint)))?.task.id;
}

/** For a task that will not start, because its endpoint has another. */
export async function dropTokensClaim(store: Store, claim: ReplayClaim): Promise<void> {
  const kind = CLAIMS_OF.tokens;
  await changeDocument(store, kind, kind.keyOf(claim), (current) =>
    current?.task.id === claim.task.id ? REMOVE : current,
  );
}

/** The deliveries that a bulk replay waits for, as they now stand. */
export function readWatched(store: Store, { work: { endpointId }, replay }: ReplayTask): Promise<Delivery[]> {
  const keys = (replay?.watched ?? []).map((ref) => deliveryKey({ ...ref, endpointId }));
  return hydrateDeliveries(store, keys);
}
