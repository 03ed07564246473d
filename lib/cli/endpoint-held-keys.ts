import type * as z from 'zod/mini';
import type { HeldKeyOut } from '../../lambdas/api/endpoints/held-key-routes';
import { path } from './deployment/api';
import { command } from './shell/command';
import { brief, table, when } from './shell/format';
import { APP_FLAG, required, textFlag } from './shell/values';

export const HELD_KEY_COMMANDS = {
  held: command({
    summary: 'List the messages that the keys of an ordered endpoint wait for: given up, or unreadable',
    details: ['Every key waits for a message that is `unreadable`. You can skip such a message, but not resend it.'],
    argument: '<endpoint>',
    flags: { app: APP_FLAG },
    async run({ api, terminal }, { app }, id) {
      const all = await api.list<z.output<typeof HeldKeyOut>>(path`/app/${app}/endpoint/${id}/held`);
      terminal.result(all, () =>
        table(all, {
          message: ({ msgId }) => msgId,
          published: ({ timestamp }) => when(timestamp),
          reason: ({ reason }) => reason,
          key: ({ key, reason }) => (reason === 'unreadable' ? '(every key)' : key && brief(key, 60)),
        }),
      );
      const note = (purpose: string, name: string, more = ''): void =>
        terminal.note(`${purpose}: webhook-sender endpoints ${name} ${id} --app ${app}${more}`);
      if (all.some(({ canResend }) => canResend)) note('To send them again', 'recover');
      if (all.length > 0) note('To go on without one', 'skip', ' --message <id>');
    },
  }),

  skip: command({
    summary: 'Go on without a message that holds a key or cannot be read',
    details: ['It asks first.'],
    argument: '<endpoint>',
    flags: { app: APP_FLAG, message: required(textFlag('ID', 'the message that holds the key')) },
    async run({ api, terminal }, { app, message }, id) {
      await terminal.confirm(`Skip ${message}, and send the messages that wait for it?`);
      await api.call('POST', path`/app/${app}/endpoint/${id}/held/${message}/skip`);
      terminal.result({ msgId: message, skipped: true }, () => [`Skipped ${message}.`]);
    },
  }),
};
