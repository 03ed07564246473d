import { path } from './deployment/api';
import { type Command, command } from './shell/command';
import { APP_FLAG, required, timeFlag } from './shell/values';
import { followTask, WAIT_FLAGS } from './tasks';

const PACE = [
  "The replay is a background task, and respects the endpoint's circuit breaker and rate limit.",
  'It sends a few messages first. If the receiver rejects them all, the replay stops and says why.',
  'An endpoint runs one replay at a time, which lasts until its deliveries have been sent and goes on after Ctrl-C.',
];

const SINCE_UNRECOVERED = timeFlag('published at or after; by default, everything that is not yet recovered');

function bulkReplay(call: string, summary: string, since: typeof SINCE_UNRECOVERED): Command {
  return command({
    summary,
    details: PACE,
    argument: '<endpoint>',
    flags: {
      app: APP_FLAG,
      since,
      until: timeFlag('published at or before'),
      ...WAIT_FLAGS,
    },
    async run(session, { app, since, until, 'no-wait': noWait }, id) {
      const route = path`/app/${app}/endpoint/${id}/${call}`;
      return followTask(session, await session.api.call('POST', route, { since, until }), noWait);
    },
  });
}

export const RECOVERY_COMMANDS = {
  'enable-and-recover': command({
    summary: 'Enable an endpoint, and replay what it missed while it was failing or disabled',
    details: PACE,
    argument: '<endpoint>',
    flags: { app: APP_FLAG, since: SINCE_UNRECOVERED, ...WAIT_FLAGS },
    async run(session, { app, since, 'no-wait': noWait }, id) {
      const route = path`/app/${app}/endpoint/${id}/enable-and-recover`;
      return followTask(session, await session.api.call('POST', route, { since }), noWait);
    },
  }),
  recover: bulkReplay('recover', "Replay an endpoint's failed and canceled deliveries", SINCE_UNRECOVERED),
  'replay-missing': bulkReplay(
    'replay-missing',
    'Send an endpoint the matching messages that it never got',
    required(timeFlag('published at or after')),
  ),
};
