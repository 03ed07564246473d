import type { z } from 'zod/mini';
import type { EndpointTrace } from '../../../lambdas/api/messages/trace-routes';
import type { MessageOut } from '../../../lambdas/api/messages/views';
import { isMessageId } from '../../../lambdas/domain/ids';
import { membersOf } from '../../../lambdas/domain/json/spans';
import { UsageError } from '../shell/exit';
import { type Api, path } from './api';

export type TracedDelivery = z.output<typeof EndpointTrace>;

export interface Trace {
  readonly appId: string;
  /** The payload is the published bytes as text. */
  readonly message: Omit<MessageOut, 'payload'> & { readonly payload?: string };
  readonly payloadErased: boolean;
  readonly withdrawnAt: string | null;
  readonly retainedUntil: string;
  readonly endpoints: TracedDelivery[];
}

async function applicationOf(api: Api, id: string): Promise<string> {
  if (isMessageId(id)) return (await api.get<{ appId: string }>(path`/msg/${id}`)).appId;
  throw new UsageError(
    `${JSON.stringify(id)} is not a message id. If it is an eventId, name its application with --app.`,
  );
}

/** With the white space around it, which is part of a raw payload. */
function member(json: Buffer | undefined, name: string): Buffer | undefined {
  const value = json && new Map(membersOf(json)).get(name)?.bytes;
  if (!json || !value) return undefined;
  const start = value.byteOffset - json.byteOffset;
  let end = start + value.length;
  while ((json[end] as number) <= 0x20) end++;
  return json.subarray(json.lastIndexOf(':', start) + 1, end);
}

/** `id` is a message id, or with `app` an `eventId`. */
export async function readTrace(
  api: Api,
  id: string,
  { app, endpoint, payload = false }: { app?: string; endpoint?: string; payload?: boolean },
): Promise<Trace> {
  const query = new URLSearchParams({ with_content: String(payload), ...(endpoint && { endpoint_id: endpoint }) });
  const text = await api.text('GET', `${path`/app/${app ?? (await applicationOf(api, id))}/msg/${id}/trace`}?${query}`);
  const trace: Trace = JSON.parse(text);
  const bytes = payload && !trace.payloadErased ? member(member(Buffer.from(text), 'message'), 'payload') : undefined;
  return { ...trace, message: { ...trace.message, payload: bytes?.toString() } };
}

export function resultOf({ responseStatusCode, errorCode }: TracedDelivery['attempts'][number]): string {
  return errorCode ? `${errorCode} error` : `HTTP ${responseStatusCode}`;
}
