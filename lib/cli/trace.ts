import { isName } from '../../lambdas/api/http/fields';
import { isMessageId } from '../../lambdas/domain/ids';
import { path, Refusal } from './deployment/api';
import { readTrace, resultOf, type Trace, type TracedDelivery } from './deployment/traces';
import { findRefused, type RefusedEvent } from './diagnose/refused';
import { command, type Session } from './shell/command';
import { EXIT, type ExitCode, UsageError } from './shell/exit';
import { brief, count, facts, table, when } from './shell/format';
import { textFlag } from './shell/values';

function recoveryCommand(
  { appId, message, payloadErased, withdrawnAt }: Trace,
  delivery: TracedDelivery,
): string | undefined {
  const { endpointId, state, reason, url } = delivery;
  if (payloadErased || withdrawnAt || url === null || (state !== 'failed' && state !== 'canceled')) return undefined;
  if (reason === 'endpoint_disabled' || reason === 'gone') {
    return `webhook-sender endpoints enable-and-recover ${endpointId} --app ${appId}`;
  }
  if (reason === 'withdrawn')
    return `webhook-sender endpoints recover ${endpointId} --app ${appId} --since ${message.timestamp} --until ${message.timestamp}`;
  return `webhook-sender dlq replay --message ${message.id} --endpoint ${endpointId}`;
}

/** Nothing for a plain request. A deployment before release 0.3 returns no `request`. */
function requestNote({ request, url }: TracedDelivery['attempts'][number]): string | undefined {
  if (request?.sent === false) return 'nothing was sent';
  if (request?.bodyChanged == null) return 'unknown: releases before 0.3 did not record it';
  const { method, bodyChanged } = request;
  if (method !== 'PUT' && request.url === url && !bodyChanged) return undefined;
  const line = [method, request.url ?? '(the path is erased)'].filter(Boolean).join(' ');
  return bodyChanged ? `${line}, with a body that the script changed` : line;
}

function deliveryLines(trace: Trace, delivery: TracedDelivery): string[] {
  const { attempts, attemptCount, state } = delivery;
  const isOpen = state === 'waiting' || state === 'parked';
  const [heading = '', ...rows] = table(
    attempts,
    {
      '#': ({ attemptNumber }) => attemptNumber,
      time: ({ timestamp }) => when(timestamp),
      result: (attempt) => resultOf(attempt) + (attempt.triggerType === 1 ? ' (replay)' : ''),
      took: ({ responseDurationMs }) => `${responseDurationMs} ms`,
      response: ({ response, url }) =>
        brief(url === delivery.url || delivery.url?.includes('***@') ? response : `(at ${url}) ${response}`, 160),
    },
    '  ',
  );
  const history = attempts.flatMap((attempt, at) => [
    rows[at] ?? '',
    ...Object.entries({ Request: requestNote(attempt), ...attempt.responseHeaders }).flatMap(([name, value]) =>
      value === undefined ? [] : `     ${name}: ${value}`,
    ),
  ]);
  return [
    '',
    `Endpoint ${delivery.endpointId}${delivery.endpointUid ? ` (${delivery.endpointUid})` : ''}  ${delivery.url ?? 'deleted'}`,
    ...facts(
      {
        State: `${state}${delivery.reason ? ` (${delivery.reason})` : ''}. ${delivery.explanation}.`,
        'Next attempt': when(delivery.nextAttempt),
        'Due by': when(delivery.dueBy),
        'Window ends': isOpen ? when(delivery.windowEndsAt) : undefined,
        Replays: delivery.replays || undefined,
        Attempts: attemptCount > attempts.length ? `${attemptCount}; the latest ${attempts.length} follow` : undefined,
        'Once fixed': recoveryCommand(trace, delivery),
      },
      '  ',
    ),
    ...(attempts.length > 0 ? [heading, ...history] : []),
  ];
}

function lines(trace: Trace): string[] {
  const { message } = trace;
  const endpoints = trace.endpoints.filter(({ state }) => state !== 'pollable' && state !== 'unknown');
  const withNoPush =
    trace.endpoints.length > 0 ? 'unknown: polls leave no record' : 'no: the application has no endpoints';
  const reached = endpoints.filter(({ state }) => state === 'success').length;
  return [
    ...facts({
      Message: message.id,
      Application: trace.appId,
      'Event type': message.eventType,
      eventId: message.eventId,
      Channels: message.channels?.join(', '),
      Published: when(message.timestamp),
      'Kept until': when(trace.retainedUntil),
      Withdrawn: when(trace.withdrawnAt),
      Payload: trace.payloadErased ? 'erased' : undefined,
      Delivered: endpoints.length > 0 ? `to ${reached} of ${count(endpoints.length, 'endpoint')}` : withNoPush,
    }),
    ...trace.endpoints.flatMap((delivery) => deliveryLines(trace, delivery)),
    ...(message.payload === undefined ? [] : ['', 'Payload:', ...message.payload.split(/\r?\n/)]),
  ];
}

function refusedLines({ sqsId, source, application, failedAt, reason, summary, foundBy }: RefusedEvent): string[] {
  return [
    '',
    `Refused by the source ${source}`,
    ...facts(
      {
        Application: application,
        Refused: when(failedAt),
        Reason: `${reason}. ${summary}`,
        Match: foundBy === 'text' ? 'The id appears in the event, whose eventId is not known' : undefined,
        'The event': `webhook-sender source-dlq show ${sqsId} --source ${source}`,
        'Once fixed': `webhook-sender source-dlq replay ${sqsId} --source ${source}`,
      },
      '  ',
    ),
  ];
}

/** An event that a source refused never became a message, and its application may be what is missing. */
async function traceRefused(session: Session, id: string, app: string | undefined): Promise<ExitCode | undefined> {
  const { api, terminal, deployment } = session;
  if (deployment.stack?.sources.length === 0 || (app && !isName(app))) return undefined;
  const known = app ? await api.find<{ id: string; uid?: string }>(path`/app/${app}`) : undefined;
  const names = [app, known?.id, known?.uid].filter((name) => typeof name === 'string');
  const { found, gaps } = await findRefused(session, id, names);
  terminal.note(...gaps);
  if (found.length === 0) return undefined;
  const heading = app ? `${app} has no message ${id}.` : `To see whether ${id} was stored since, add --app.`;
  terminal.result({ refused: found }, () => [heading, ...found.flatMap(refusedLines)]);
  return EXIT.attention;
}

export default command({
  summary: 'Show the whole life of a message, endpoint by endpoint',
  details: [
    'The id is a message id, which receivers see as `webhook-id`, or with --app an `eventId`.',
    'For each endpoint it shows the state, the attempts and what happens next, or why nothing was sent.',
    '"Due by" is the latest time at which the service acts on the delivery by itself.',
    "If there is no such message, it searches the sources' dead letters, which needs no --app. If the event is there,",
    '  it exits with 3, and --json prints `{"refused": [...]}`.',
  ],
  argument: '<id>',
  flags: {
    app: textFlag('APP', "the application's id or uid"),
    endpoint: textFlag('ENDPOINT', 'only this endpoint, with more of its attempts'),
    payload: { help: 'also print the payload; with --json, as a string of the published bytes' },
  },
  async run(session, flags, id) {
    const { app, endpoint } = flags;
    try {
      const trace = await readTrace(session.api, id, flags);
      return session.terminal.result(trace, () => lines(trace));
    } catch (error) {
      // With --endpoint, a 404 may be the endpoint's.
      const isAbsent = error instanceof UsageError || (error instanceof Refusal && error.status === 404 && !endpoint);
      const code = isAbsent && !isMessageId(id) && (await traceRefused(session, id, app));
      if (!code) throw error;
      return code;
    }
  },
});
