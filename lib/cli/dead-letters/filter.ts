import { END_REASONS } from '../../../lambdas/domain/delivery/state';
import { isId, isMessageId, messageId, OPERATOR_APP_ID } from '../../../lambdas/domain/ids';
import { path } from '../deployment/api';
import type { Session, Values } from '../shell/command';
import { UsageError } from '../shell/exit';
import { choiceFlag, textFlag, timeFlag } from '../shell/values';
import type { DlqMessage } from './dead-letter';
import { chooseHolder, noSuchApplication } from './holders';

export const FILTER_FLAGS = {
  app: textFlag('APP', "only this application's, by id or uid, also if it was deleted"),
  endpoint: textFlag('ENDPOINT', "only this endpoint's, by id or with --app by uid"),
  message: textFlag('ID', "only this message's, by id or with --app by eventId"),
  reason: choiceFlag('REASON', 'only this reason', [...Object.keys(END_REASONS), 'raw_job']),
  since: timeFlag('given up at or after'),
  until: timeFlag('given up at or before'),
} as const;

export type Filter = Values<typeof FILTER_FLAGS>;

/**
 * A raw job holds only ids, so a uid is resolved through the API. An id needs no API call, and so also finds the dead
 * letters of a deleted endpoint.
 */
export async function matcher(
  session: Session,
  filter: Filter,
  { destroys = false } = {},
): Promise<(deadLetter: DlqMessage) => boolean> {
  const { app, endpoint, message, reason, since, until } = filter;
  if (since && until && since > until) throw new UsageError('--since is later than --until.');
  const idAt = async (route: string): Promise<string> => (await session.api.get<{ id: string }>(route)).id;
  const isAppId = !app || isId('app', app) || app === OPERATOR_APP_ID;
  const appId = isAppId ? app : ((await chooseHolder(session, app, destroys)) ?? noSuchApplication(app)).id;
  const requireApp = (flag: string, value: string): string => {
    if (appId) return appId;
    throw new UsageError(`${flag} ${JSON.stringify(value)} is not an id. A uid or an eventId needs --app.`);
  };
  const endpointId =
    !endpoint || isId('ep', endpoint)
      ? endpoint
      : await idAt(path`/app/${requireApp('--endpoint', endpoint)}/endpoint/${endpoint}`);
  // An eventId is unique only within its application.
  if (message && !isMessageId(message)) requireApp('--message', message);
  const msgIds = message ? [message, appId && messageId(appId, { eventId: message })] : undefined;

  return (deadLetter) =>
    (!appId || deadLetter.appId === appId) &&
    (!endpointId || deadLetter.endpointId === endpointId) &&
    (!msgIds || (deadLetter.msgId !== undefined && msgIds.includes(deadLetter.msgId))) &&
    (!reason || deadLetter.reason === reason) &&
    (!since || deadLetter.failedAt >= since) &&
    (!until || deadLetter.failedAt <= until);
}
