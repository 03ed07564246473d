import { command } from './shell/command';
import { required, timeFlag } from './shell/values';
import { followTask, WAIT_FLAGS } from './tasks';

export default command({
  summary: 'Find every message with a missing delivery, in all applications, and send it',
  details: [
    'Use it after the stream has stalled for more than 24 hours, or the delivery queue was purged.',
    'Fix the cause and let the queues drain first, or a delivery that is only late can be sent twice.',
    'It does not replay failed deliveries. It names the endpoints that have any, each with the command that does.',
    'The work is a background task, which goes on after Ctrl-C. `tasks list` finds it again.',
  ],
  flags: {
    since: required(timeFlag('published at or after')),
    until: timeFlag('published at or before (default: a minute ago)'),
    ...WAIT_FLAGS,
  },
  async run(session, { since, until, 'no-wait': noWait }) {
    return followTask(session, await session.api.call('POST', '/reconcile', { since, until }), noWait);
  },
});
