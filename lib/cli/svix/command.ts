import type { Settings } from '../../../lambdas/domain/settings';
import { forEachConcurrently } from '../../../lambdas/runtime/concurrency';
import { baseUrl, readKey } from '../deployment/api';
import { LANES, Move } from '../importing/move';
import { command, type ValueFlag } from '../shell/command';
import { UsageError } from '../shell/exit';
import { required } from '../shell/values';
import { copyApplication } from './applications';
import { copyEventType } from './event-types';
import { labelOf } from './shapes';
import { Source } from './source';
import { type SvixMove, SvixReport } from './svix-move';
import { listUnsupported } from './unsupported';

const FROM_FLAG: ValueFlag<string> = {
  value: 'URL',
  help: "Svix's API, such as https://api.eu.svix.com or your own server",
  read: baseUrl,
};

async function copyAccount(move: SvixMove): Promise<void> {
  const { source } = move;
  for await (const page of source.pages('/event-type', { include_archived: 'true', with_content: 'true' })) {
    const copy = (item: unknown): Promise<void> => {
      const place = { eventType: labelOf(item) };
      return move.copy('eventTypes', place, () => copyEventType(move, place, item));
    };
    await forEachConcurrently(page, copy, LANES);
  }
  // Oldest first, so that an application which is created during the run is still reached.
  for await (const page of source.pages('/app', { order: 'ascending' })) {
    await forEachConcurrently(page, (item) => copyApplication(move, item), LANES);
  }
  const advice = 'The events differ here: add it to the application operator by hand.';
  await listUnsupported(move, {}, '/operational-webhook/endpoint', 'operational webhook endpoint', advice);
}

export default command({
  summary: 'Copy the event types, applications, endpoints, secrets, headers and scripts of a Svix account',
  details: [
    "Put Svix's key in SVIX_AUTH_TOKEN. Nothing is changed in Svix. It needs an admin key here.",
    'Each endpoint gets `svixHeaders: true` and `retryOn: all`.',
    'It is safe to interrupt, and running it again brings the copy up to date.',
    'It exits with 3 if it could not copy something: docs/reference/commands.md#what-import-svix-did-not-copy',
  ],
  flags: { from: required(FROM_FLAG), 'dry-run': { help: 'read both sides, and change nothing' } },
  async run({ host, terminal, api }, { from, 'dry-run': isDryRun = false }) {
    const key = host.env.SVIX_AUTH_TOKEN;
    if (!key?.trim()) throw new UsageError("Set SVIX_AUTH_TOKEN to the key of Svix's API.");
    if (from === api.url) throw new UsageError("--from is this deployment's own API. Give Svix's.");
    const source = new Source(from, readKey(key, 'SVIX_AUTH_TOKEN'), host, terminal);
    // A wrong URL or key for this side fails here at once, without the long retries of the copy.
    const { settings: stack } = await api.get<{ settings: Settings }>('/service');
    terminal.note(`Reading Svix at ${from}.`);

    const report = new SvixReport(isDryRun);
    const move = Object.assign(new Move(api.patient(), report, terminal), { source, report, stack });
    return move.run(() => copyAccount(move));
  },
});
