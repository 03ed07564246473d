import * as z from 'zod/mini';
import { VERSION } from '../domain/version';
import { APPLICATION_OPERATIONS } from './applications/routes';
import { AUDIT_OPERATIONS } from './audit/routes';
import { KEY_OPERATIONS } from './auth/routes';
import { DESTINATION_OPERATIONS } from './destinations/routes';
import { DIAGNOSIS_OPERATIONS } from './diagnosis/routes';
import { ENCRYPTION_OPERATIONS } from './encryption/routes';
import { FILTER_CHECK_OPERATION } from './endpoints/filter-check-route';
import { HEALTH_OPERATIONS } from './endpoints/health-routes';
import { HELD_KEY_OPERATIONS } from './endpoints/held-key-routes';
import { PREVIEW_OPERATION } from './endpoints/preview-route';
import { ENDPOINT_OPERATIONS } from './endpoints/routes';
import { ENDPOINT_SECRET_OPERATIONS } from './endpoints/secret-routes';
import { ENDPOINT_SETTINGS_OPERATIONS } from './endpoints/settings-routes';
import { STATS_OPERATIONS } from './endpoints/stats-routes';
import { TRANSFORMATION_OPERATIONS } from './endpoints/transformation-routes';
import { EVENT_TYPE_OPERATIONS } from './event-types/routes';
import { openApiDocument } from './http/openapi';
import { type Operation, operation } from './http/operation';
import { HEALTH_PATHS } from './http/paths';
import { ATTEMPT_OPERATIONS } from './messages/attempt-routes';
import { BATCH_OPERATIONS } from './messages/batch-routes';
import { ERASURE_OPERATIONS } from './messages/erasure-routes';
import { PRECHECK_OPERATION } from './messages/precheck-route';
import { PUBLISH_OPERATIONS } from './messages/publish-routes';
import { MESSAGE_OPERATIONS } from './messages/routes';
import { LOCATE_OPERATION, TRACE_OPERATION } from './messages/trace-routes';
import { PAUSE_OPERATIONS } from './pauses/routes';
import { POLLING_OPERATIONS } from './polling/routes';
import { DEAD_LETTER_OPERATION } from './replay/dead-letter-routes';
import { REPLAY_OPERATIONS } from './replay/routes';
import { TASK_OPERATIONS } from './tasks/routes';
import { TEST_RECEIVER_OPERATION } from './test-receiver/route';
import { USAGE_OPERATIONS } from './usage/routes';

const anyObject = z.record(z.string(), z.unknown());

/** The router tries them in order. It loads this file only for a request that does not publish. */
const DECLARED = [
  ...PUBLISH_OPERATIONS,
  ...BATCH_OPERATIONS,
  ...APPLICATION_OPERATIONS,
  ...ENDPOINT_OPERATIONS,
  ...ENDPOINT_SECRET_OPERATIONS,
  ...ENDPOINT_SETTINGS_OPERATIONS,
  ...TRANSFORMATION_OPERATIONS,
  PREVIEW_OPERATION,
  FILTER_CHECK_OPERATION,
  ...DESTINATION_OPERATIONS,
  ...POLLING_OPERATIONS,
  ...HEALTH_OPERATIONS,
  ...HELD_KEY_OPERATIONS,
  ...STATS_OPERATIONS,
  ...MESSAGE_OPERATIONS,
  PRECHECK_OPERATION,
  ...ERASURE_OPERATIONS,
  TRACE_OPERATION,
  LOCATE_OPERATION,
  ...ATTEMPT_OPERATIONS,
  ...REPLAY_OPERATIONS,
  DEAD_LETTER_OPERATION,
  ...PAUSE_OPERATIONS,
  ...DIAGNOSIS_OPERATIONS,
  ...AUDIT_OPERATIONS,
  ...ENCRYPTION_OPERATIONS,
  ...TASK_OPERATIONS,
  ...USAGE_OPERATIONS,
  ...EVENT_TYPE_OPERATIONS,
  ...KEY_OPERATIONS,
  TEST_RECEIVER_OPERATION,

  operation({
    id: 'service.get',
    summary: "Get the stack's name, version and settings",
    method: 'GET',
    path: '/service',
    access: 'readAll',
    response: z.object({ stackName: z.string(), version: z.string(), apiUrl: z.string(), settings: anyObject }),
    run: async ({ services: { stackName, apiUrl }, store }) => ({
      stackName,
      version: VERSION,
      apiUrl,
      settings: { ...store.settings },
    }),
  }),
];

type Declared = (typeof DECLARED)[number];

/** What an operation returns, for the API's own clients. */
export type ResponseOf<Id extends Declared['id']> =
  Extract<Declared, { id: Id }> extends Operation<Id, infer Out> ? Out : never;

export const OPERATIONS: readonly Operation[] = [
  ...DECLARED,
  operation({
    id: 'service.openapi',
    summary: 'Get this document',
    method: 'GET',
    path: '/openapi.json',
    access: 'anyKey',
    response: anyObject,
    run: async ({ services }) => openApiDocument(OPERATIONS, HEALTH_PATHS, services.apiUrl),
  }),
];
