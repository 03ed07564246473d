import type * as z from 'zod/mini';
import type { Principal } from '../../domain/api-key';
import type { Application } from '../../domain/application';
import type { IdPrefix } from '../../domain/ids';
import type { Message } from '../../domain/message';
import type { Store } from '../../store/core/store';
import type { Access } from '../auth/access';
import type { JsonObject } from './body';
import type { Kinds } from './kinds';
import type { ReadBudget } from './read-budget';
import type { Services } from './services';

export interface ApiRequest {
  readonly id: string;
  readonly method: string;
  readonly path: string;
  readonly query: string;
  /** By lower-case name. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body: Buffer;
  readonly sourceIp?: string;
  /** API Gateway decoded the body as text, and put U+FFFD in the place of bytes that were not UTF-8. */
  readonly lostBytes?: boolean;
  /** Set when AWS has already established who calls. */
  readonly principal?: Principal;
  /** The response will be parsed on its way out, so payloads go into it as strings. */
  readonly quotesPayloads?: boolean;
}

/** A response with its status, for an operation that has more than one. */
export class WithStatus<Body = unknown> {
  constructor(
    readonly status: number,
    readonly body: Body,
  ) {}
}

/** What the path names, found and authorised before the operation runs. */
export interface Named<Takes extends keyof Kinds = 'any'> {
  readonly application: Application;
  readonly endpoint: Kinds[Takes];
  readonly message: Message;
}

type NamedIn<Path> =
  | (Path extends `${string}{app_id}${string}` ? 'application' : never)
  | (Path extends `${string}{endpoint_id}${string}` ? 'endpoint' : never)
  | (Path extends `${string}{msg_id}${string}` ? 'message' : never);

export interface Call<Query = unknown, Body = unknown> {
  readonly services: Services;
  readonly store: Store;
  readonly principal: Principal;
  readonly budget: ReadBudget;
  readonly request: ApiRequest;
  readonly params: Readonly<Record<string, string>>;
  readonly query: Query;
  readonly body: Body;
  readonly json: JsonObject;
  readonly idempotencyKey?: string;
  /** The id for what the call creates. A repeat under the same `Idempotency-Key` gets the same one. */
  idFor(prefix: IdPrefix): string;
}

type Shape = Record<string, z.ZodMiniType>;

interface Description {
  readonly summary: string;
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly access: Access;
  /** The first is the usual one. Without any it is 200, or 204 if there is no `response`. */
  readonly statuses?: readonly number[];
  /** The call is logged like a change. */
  readonly readsSecret?: true;
  /**
   * The hot path: cached look-ups, no log line, and no idempotency record, since the message id makes a repeat safe.
   * It checks each message itself.
   */
  readonly publishes?: {
    readonly limitBytes: number;
    readonly sizeAdvice?: string;
    readonly documentedBody?: z.ZodMiniType;
  };
  /** Takes a whole document. It keeps no idempotency record: a repeat is safe, and its response may not fit a row. */
  readonly imports?: { readonly limitBytes: number };
}

export interface Operation<Id extends string = string, Out = unknown> extends Description {
  readonly id: Id;
  readonly path: string;
  readonly query?: Shape;
  readonly body?: z.ZodMiniType;
  readonly response?: z.ZodMiniType<Out>;
  readonly takes?: keyof Kinds;
  readonly mayCreate?: keyof Named;
  run(call: Call & Partial<Named>): Promise<unknown>;
}

/** The one declaration from which an operation is routed, authorised, validated and documented. */
export function operation<
  Id extends string,
  Path extends string,
  Query extends Shape = Record<never, never>,
  Body = unknown,
  Out = void,
  Created extends keyof Named = never,
  Takes extends keyof Kinds = 'any',
>(
  declaration: Description & {
    readonly id: Id;
    readonly path: Path;
    readonly query?: Query;
    readonly body?: z.ZodMiniType<Body>;
    readonly response?: z.ZodMiniType<Out>;
    /** The kinds of endpoint that `run` gets. Required if the path names an endpoint. */
    readonly takes?: Takes;
    /** What the path names and the operation creates if it is missing. */
    readonly mayCreate?: Created;
    run(
      call: Call<z.output<z.ZodMiniObject<Query>>, Body> &
        Pick<Named<NoInfer<Takes>>, Exclude<NamedIn<Path>, NoInfer<Created>>> &
        Partial<Pick<Named<NoInfer<Takes>>, NoInfer<Created>>>,
    ): Promise<NoInfer<Out | WithStatus<Out>>>;
  } & NoInfer<'endpoint' extends NamedIn<Path> ? { readonly takes: keyof Kinds } : { readonly takes?: never }>,
): Operation<NoInfer<Id>, NoInfer<Out>> {
  return declaration as Operation<Id, Out>;
}

export function statusesOf({ statuses, response }: Operation): readonly number[] {
  return statuses ?? [response ? 200 : 204];
}
