import { type Delivery, deliveryRef } from '../../domain/delivery/state';
import { isPolled } from '../../domain/endpoint/endpoint';
import { healthState } from '../../domain/endpoint/health/health';
import { payloadWork, WORK_LIMITS } from '../../domain/filter/work';
import type { Message } from '../../domain/message';
import { iso, type TimeRange } from '../../domain/time';
import { forEachConcurrently } from '../../runtime/concurrency';
import { listConsumers } from '../../store/consumers';
import type { Store } from '../../store/core/store';
import { readDeliveries } from '../../store/deliveries';
import { getEndpoint } from '../../store/endpoints';
import { deliveryTimeMs } from '../../store/history';
import { messageListing } from '../../store/history-listings';
import { getReader } from '../../store/log/readers';
import { scanPosition } from '../../store/messages';
import { cachedPauses } from '../../store/pauses';
import { shownUrl } from '../endpoints/views';
import type { Services } from '../http/services';
import { inferrer } from '../messages/recipients';
import { findingOf, type Subject, unrecorded } from './findings';
import { Groups } from './groups';
import { Latencies } from './latencies';
import type { EndpointPart } from './views';

/** The messages and deliveries that one page reads. */
const PAGE_ROWS = 1100;

interface Tally extends Subject {
  readonly groups: Groups;
  readonly latencies: Latencies;
}

async function startTally(store: Store, appId: string, endpointId: string): Promise<Tally> {
  const endpoint = await getEndpoint(store, { appId, endpointId });
  const reader = endpoint && (await getReader(store, endpoint));
  const consumers = endpoint && isPolled(endpoint) ? await listConsumers(store, endpointId) : [];
  const pauses = await cachedPauses(store);
  return { endpointId, endpoint, reader, consumers, pauses, groups: new Groups(), latencies: new Latencies() };
}

async function addLatency(store: Store, { latencies }: Tally, delivery: Delivery): Promise<void> {
  const ms = await deliveryTimeMs(store, delivery);
  if (ms !== undefined) latencies.add(ms);
}

function partOf({ endpointId: id, endpoint, groups, latencies }: Tally): EndpointPart {
  return {
    id,
    uid: endpoint?.uid ?? null,
    url: endpoint ? shownUrl(endpoint) : null,
    kind: endpoint?.target.kind ?? null,
    state: endpoint ? healthState(endpoint.health) : 'deleted',
    eventTypes: endpoint?.subscription.eventTypes ?? null,
    channels: endpoint?.subscription.channels ?? null,
    groups: groups.all,
    latencies: latencies.all,
  };
}

/** Counts the messages that follow `after` at each of the endpoints. It ends early if filtering is much work. */
export async function countPage(
  services: Services,
  appId: string,
  endpointIds: readonly string[],
  range: TimeRange,
  after?: string,
): Promise<{ messages: Message[]; endpoints: EndpointPart[]; next?: string }> {
  const { store } = services;
  const now = Date.now();
  const tallies = await Promise.all(endpointIds.map((id) => startTally(store, appId, id)));
  const limit = Math.floor(PAGE_ROWS / (1 + tallies.length));
  const page = await messageListing(store, appId, range)({ descending: false, after, limit });
  const retained = page.entries.map(({ item }) => item);
  const rowOf = await readDeliveries(
    store,
    retained.flatMap((message) => endpointIds.map((id) => deliveryRef(message, id))),
  );

  let { next } = page;
  let work = 0;
  const budget = {
    async spend(more: number): Promise<void> {
      work += more;
    },
  };
  const messages: Message[] = [];
  const delivered: [Tally, Delivery][] = [];
  for (const message of retained) {
    const infer = inferrer({ services, budget, message });
    const at = iso(message.publishedAt);
    for (const tally of tallies) {
      const { endpointId, endpoint } = tally;
      const delivery = rowOf(deliveryRef(message, endpointId));
      // One payload that cannot be read must not hide what became of all the other messages.
      const recipient = await infer({ endpointId, endpoint, delivery }).catch(() => undefined);
      const finding = recipient ? findingOf(message, recipient, tally, now) : unrecorded('unreadable');
      tally.groups.add({ ...finding, count: 1, first: at, last: at, example: message.id });
      if (delivery?.state === 'success') delivered.push([tally, delivery]);
      if (!recipient) work += payloadWork(0, true);
    }
    messages.push(message);
    if (work <= WORK_LIMITS.page) continue;
    next = scanPosition(message);
    break;
  }
  await forEachConcurrently(delivered, ([tally, delivery]) => addLatency(store, tally, delivery));
  return { messages, endpoints: tallies.map(partOf), next };
}
