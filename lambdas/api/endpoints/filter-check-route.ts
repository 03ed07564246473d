import * as z from 'zod/mini';
import { matchOf } from '../../domain/endpoint/subscription';
import { patternWork, payloadWork, WORK_LIMITS } from '../../domain/filter/work';
import { messageListing } from '../../store/history-listings';
import { described } from '../http/fields';
import { operation } from '../http/operation';
import { rangeOf } from '../messages/filters';
import { FilterIn, readFilter } from './filter';
import { endpointFields } from './input';

/** Of the application's newest messages, this many are looked at, and of those this many are tried. */
const MOST_LISTED = 250;
const MOST_TRIED = 25;

/** It names no endpoint, so that a filter can be checked before its endpoint is created. */
export const FILTER_CHECK_OPERATION = operation({
  id: 'filter.check',
  summary: "Check whether a filter passes any of the application's recent messages. Saves nothing",
  method: 'POST',
  path: '/app/{app_id}/filter-check',
  access: 'configure',
  body: z.strictObject({ filter: FilterIn, eventTypes: endpointFields.eventTypes, channels: endpointFields.channels }),
  response: z.object({
    passes: z.boolean(),
    tried: described(
      z.int(),
      `The messages of these event types and channels that were tried, until one passed: at most ${MOST_TRIED} of the newest ${MOST_LISTED}.`,
    ),
  }),
  async run({ services, store, application, budget, body, json }) {
    const filter = (await readFilter(json)) as string;
    const { matchesPattern, parseDocument, parsePattern } = await import('../../domain/filter');
    const pattern = parsePattern(filter);
    const subscription = { eventTypes: body.eventTypes ?? undefined, channels: body.channels ?? undefined };
    await budget.draw();
    const listing = messageListing(store, application.id, rangeOf({}, store.settings));
    const { entries } = await listing({ descending: true, limit: MOST_LISTED });
    // A test message is for one endpoint, and so matches none here.
    const wanted = entries.filter(({ item }) => matchOf({ id: '', createdAt: 0, subscription }, item) === 'match');
    let tried = 0;
    let spent = 0;
    for (const { item: message } of wanted.slice(0, MOST_TRIED)) {
      const payload = await services.payloads.load(message);
      if (!payload) continue;
      const isInS3 = message.payload.kind === 'object';
      const work = payloadWork(payload.length, isInS3) + patternWork(filter, pattern, payload.length);
      await budget.spend(work);
      tried++;
      if (matchesPattern(pattern, parseDocument(payload.toString()))) return { passes: true, tried };
      spent += work;
      if (spent >= WORK_LIMITS.page) break;
    }
    return { passes: false, tried };
  },
});
