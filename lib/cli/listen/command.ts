import { hostname } from 'node:os';
import { path } from '../deployment/api';
import { command, type ValueFlag } from '../shell/command';
import { UsageError } from '../shell/exit';
import { refuse, required, textFlag, timeFlag } from '../shell/values';
import { findPolled, noteSecret, OWN_UID } from './destination';
import { Forwarder } from './forwarder';

const forwardTo: ValueFlag<string> = {
  value: 'URL',
  help: 'where to post each message',
  read(text, flag) {
    const url = /^https?:\/\//i.test(text) ? URL.parse(text) : null;
    if (!url) return refuse(flag, 'a URL such as http://localhost:3000/hook', text);
    if (url.username || url.password) throw new UsageError(`${flag} cannot hold a user name or a password.`);
    return url.href;
  },
};

export default command({
  summary: "Forward an application's webhooks to a server on this machine",
  details: [
    'It sends them in order and signed, repeats each until it gets a 2xx, and resumes where it stopped.',
    'It runs until Ctrl-C, and prints a line for each attempt, or with --json a JSON value.',
  ],
  flags: {
    'forward-to': required(forwardTo),
    app: textFlag('APP', "the application's id or uid (default: that of the key, or the only one)"),
    destination: textFlag('ID', `the polling destination (default: that of the key, or "${OWN_UID}", made if missing)`),
    consumer: textFlag('NAME', "the name under which its position is stored (default: from this machine's name)"),
    since: timeFlag('start here, and not where it stopped'),
  },
  async run(session, flags) {
    const { 'forward-to': url, consumer = `listen-${hostname().replace(/[^\w.-]/g, '-')}`, since } = flags;
    const polled = await findPolled(session, flags);
    const route = path`/app/${polled.app}/poller/${polled.id}/consumer/${consumer}`;
    if (since) await session.api.call('POST', `${route}/seek`, { after: since });
    await noteSecret(session, polled);
    session.terminal.note(`Forwarding to ${url} as the consumer ${consumer}. Ctrl-C stops.`);
    return new Forwarder(session, route, url).run();
  },
});
