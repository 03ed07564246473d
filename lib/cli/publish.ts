import { LIMITS } from '../../lambdas/domain/limits';
import { SECOND } from '../../lambdas/domain/time';
import { type Detail, path, sentence } from './deployment/api';
import { readInput } from './records/input';
import { type Outgoing, readMessages } from './records/messages';
import { badLine, splitRecords } from './records/split';
import { command, type Session } from './shell/command';
import { UsageError, verdict } from './shell/exit';
import { count, table } from './shell/format';
import { APP_FLAG, refuse, textFlag } from './shell/values';

/** Leaves room for the object around the messages, and for their commas. */
const BATCH_BYTES = LIMITS.batchTextBytes - '{"messages":[]}'.length - LIMITS.batchMessages;
const TRIES = 3;
const MAX_LISTED = 20;

type ItemResponse = { status: number; id?: string; repeat?: boolean; detail?: Detail };

interface Result extends Pick<Outgoing, 'line' | 'eventId'> {
  readonly outcome: 'published' | 'repeat' | 'refused';
  readonly id?: string;
  readonly detail?: string;
}

function batches(messages: readonly Outgoing[]): Outgoing[][] {
  const all: Outgoing[][] = [];
  let bytes = 0;
  for (const message of messages) {
    const open = all.at(-1);
    const fits = open && open.length < LIMITS.batchMessages && bytes + message.json.length <= BATCH_BYTES;
    if (fits) open.push(message);
    else all.push([message]);
    bytes = (fits ? bytes : 0) + message.json.length;
  }
  return all;
}

/** Single messages of a batch can fail with a 5xx. Those are retried. */
async function send(session: Session, route: string, batch: readonly Outgoing[], tries = 1): Promise<Result[]> {
  const body = Buffer.from(`{"messages":[${batch.map(({ json }) => json).join(',')}]}`);
  const { data } = await session.api.call<{ data: ItemResponse[] }>('POST', route, body);
  const again: Outgoing[] = [];
  const results = batch.flatMap((message, at): Result[] => {
    const { status, id, repeat, detail = '' } = data[at] as ItemResponse;
    const { line, eventId } = message;
    if (status === 202) return [{ line, eventId, outcome: repeat ? 'repeat' : 'published', id }];
    // A generated eventId is a hash of the content, so a conflict means the same record with different white space.
    if (status === 409 && message.hasGeneratedId) return [{ line, eventId, outcome: 'repeat' }];
    if (status < 500 || tries === TRIES) return [{ line, eventId, outcome: 'refused', detail: sentence(detail) }];
    again.push(message);
    return [];
  });
  if (again.length === 0) return results;
  await session.host.sleep(tries * SECOND);
  return [...results, ...(await send(session, route, again, tries + 1))].sort((a, b) => a.line - b.line);
}

export default command({
  summary: 'Publish messages from a file or standard input: one JSON object, an array, or JSON Lines',
  details: [
    'A record is `{"eventType": "order.paid", "eventId": "order-1042", "payload": {...}}`. Its payload is sent as written.',
    'The input is UTF-8, not empty, and at most 256 MiB. Every record is checked before any is sent.',
    'Running it again sends nothing twice. A record with no `eventId` gets one from its content and the number of',
    '  identical records before it, so the id survives a change of other records, indentation or line endings.',
  ],
  argument: '[file]',
  flags: {
    app: APP_FLAG,
    'event-type': textFlag('TYPE', 'each record is a bare payload of this type'),
    'id-field': textFlag('NAME', "with --event-type: the payload's field that holds the eventId"),
    label: textFlag('TEXT', 'the prefix of generated eventIds; a new label publishes the same records again'),
    'dry-run': { help: 'only check the records' },
  },
  async run(session, flags, file) {
    const { host, terminal } = session;
    const { 'event-type': eventType, 'id-field': idField, label } = flags;
    if (idField && !eventType) throw new UsageError('--id-field is for bare payloads, and needs --event-type.');
    if (label && !/^[\w.-]{1,100}$/.test(label)) refuse('--label', 'at most 100 letters, digits and - _ .', label);
    const route = path`/app/${flags.app}/msg/batch?mark_repeats=true`;
    const { name, bytes } = await readInput(host, file);
    const messages = readMessages(name, splitRecords(name, bytes), { eventType, idField, label });
    if (flags['dry-run']) {
      const checked = messages.map(({ line, eventId }) => ({ line, eventId }));
      return terminal.result({ messages: checked }, () => [
        `${count(checked.length, 'record is', 'records are')} valid.`,
      ]);
    }

    const results: Result[] = [];
    try {
      for (const batch of batches(messages)) {
        results.push(...(await send(session, route, batch)));
        terminal.progress(`Sent ${results.length} of ${messages.length}`);
      }
    } catch (error) {
      terminal.note(
        `Stopped after ${results.length} of ${count(messages.length, 'record')}. Running it again is safe.`,
      );
      throw error;
    }
    const having = (outcome: Result['outcome']): Result[] => results.filter((result) => result.outcome === outcome);
    const totals = {
      published: having('published').length,
      repeats: having('repeat').length,
      refused: having('refused').length,
    };
    for (const { line, detail = '' } of having('refused')) terminal.note(badLine(name, line, detail));
    terminal.result({ ...totals, messages: results }, () => [
      ...(results.length > 0 && results.length <= MAX_LISTED
        ? table(results, {
            line: (r) => r.line,
            outcome: (r) => r.outcome,
            message: (r) => r.id,
            eventId: (r) => r.eventId,
          })
        : []),
      `${totals.published} published, ${totals.repeats} published before and not sent again, ${totals.refused} refused.`,
    ]);
    return verdict(totals.refused > 0, false);
  },
});
