import type { NewPauseOut, PauseOut } from '../../lambdas/api/pauses/routes';
import { describeScope } from '../../lambdas/domain/pause';
import { command } from './shell/command';
import { UsageError } from './shell/exit';
import { when } from './shell/format';
import { listFlag, textFlag } from './shell/values';

export const SCOPE_FLAGS = {
  type: listFlag('TYPES', 'these event types, or patterns such as order.*'),
  app: textFlag('APP', 'this application, by id or uid'),
  all: { help: 'every message of every application' },
} as const;

export function scopeOf({ type, app, all }: { type?: string[]; app?: string; all?: boolean }): object {
  return { eventTypes: type, application: app, all: all || undefined };
}

export function scopeText({ appId, appUid, eventTypes }: PauseOut): string {
  return describeScope({ appId: appId ?? undefined, eventTypes: eventTypes ?? undefined }, appUid ?? undefined);
}

/** One line for a pause that still holds. */
export function stillPaused(pause: PauseOut): string {
  const reason = pause.reason ? ` (${pause.reason})` : '';
  return (
    `The sender has paused ${scopeText(pause)} since ${when(pause.createdAt)}${reason}. ` +
    `They can be lost from ${when(pause.lossAt)}. To go on: webhook-sender resume ${pause.id}`
  );
}

export default command({
  summary: 'Stop sending an event type, an application or everything, within 10 seconds',
  details: [
    'Publishing goes on, and the paused messages are kept until you run `resume`.',
    '--type and --app together pause those types of that application.',
    'The whole procedure: docs/runbook.md#wrong-events-were-published',
  ],
  flags: { ...SCOPE_FLAGS, reason: textFlag('TEXT', 'why, for your colleagues') },
  async run({ api, terminal }, flags) {
    if (Boolean(flags.type ?? flags.app) === flags.all) throw new UsageError('Give --type or --app, or else --all.');
    const pause = await api.call<NewPauseOut>('POST', '/pause', { ...scopeOf(flags), reason: flags.reason });
    terminal.result(pause, () => [
      `Paused ${scopeText(pause)}. Within 10 seconds, no attempt starts for them.`,
      ...pause.notInCatalogue.map((type) => `The catalogue has no event type ${type}. Check its spelling.`),
      ...(pause.isReminded ? [] : ['No email will remind you: the stack needs senderEmail and alertEmail for that.']),
      `They are kept until at least ${when(pause.lossAt)}, unless they are older or have a shorter retention.`,
      `To go on: webhook-sender resume ${pause.id}`,
    ]);
  },
});
