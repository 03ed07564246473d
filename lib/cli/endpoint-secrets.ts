import { maskUrl } from '../../lambdas/domain/endpoint/url-mask';
import { path } from './deployment/api';
import { command, type Session } from './shell/command';
import { duration } from './shell/format';
import { APP_FLAG, numberFlag } from './shell/values';

const GRACE_SECONDS = 86_400;

async function printSecret({ api, terminal }: Session, route: string): Promise<void> {
  const secret = await api.get<{ key: string; standardKey?: string }>(`${route}/secret`);
  terminal.result(secret, () => [secret.key]);
  if (secret.standardKey) terminal.note(`The same key for a Standard Webhooks library: ${secret.standardKey}`);
}

export const SECRET_COMMANDS = {
  secret: command({
    summary: 'Print the signing secret, or for ed25519 the public key',
    argument: '<endpoint>',
    flags: { app: APP_FLAG },
    run: (session, { app }, id) => printSecret(session, path`/app/${app}/endpoint/${id}`),
  }),

  'rotate-secret': command({
    summary: 'Make a new signing secret, and print it',
    details: ['It asks first.'],
    argument: '<endpoint>',
    flags: { app: APP_FLAG, grace: numberFlag('SECONDS', 'how long the old one still signs (default: a day)') },
    async run(session, { app, grace: gracePeriodSeconds = GRACE_SECONDS }, id) {
      const { api, terminal } = session;
      const route = path`/app/${app}/endpoint/${id}`;
      const { url } = await api.get<{ url: string }>(route);
      await terminal.confirm(
        `Rotate the secret of ${maskUrl(url)}? The receiver must have the new one within ${duration(gracePeriodSeconds)}.`,
      );
      await api.call('POST', `${route}/secret/rotate`, { gracePeriodSeconds });
      await printSecret(session, route);
    },
  }),
};
