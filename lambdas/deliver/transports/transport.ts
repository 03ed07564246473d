import type { Attempt, Directive } from '../../domain/delivery/attempt';
import type { Order } from '../../domain/delivery/state';
import type { PushEndpoint } from '../../domain/endpoint/endpoint';
import type { EndpointSecrets } from '../../domain/endpoint/secrets';
import type { Message } from '../../domain/message';
import type { Method } from '../../domain/transformation/changes';

/** All that a transport needs for one attempt. */
export interface Outbound {
  readonly endpoint: PushEndpoint;
  readonly secrets: EndpointSecrets;
  readonly message: Message;
  readonly body: Buffer;
  readonly method?: Method;
  /** What history keeps of a URL that a script changed. */
  readonly shownPath?: string;
  readonly number: number;
  /** Rises with each replay of the delivery, and stays the same through its retries. */
  readonly generation: number;
  readonly order?: Order;
  readonly at: number;
  readonly timeoutMs: number;
  /** The transport must not send it a second time by itself. */
  readonly atMostOnce: boolean;
  readonly svixHeaders?: boolean;
}

type Received = 'statusCode' | 'errorCode' | 'response' | 'responseTruncated' | 'responseHeaders';

/** What came of an attempt, with the endpoint's secrets masked. Every transport reports in HTTP's status codes. */
export interface Sent
  extends Pick<Attempt, Received | 'secretHeaders' | 'sentAccept' | 'sentSvixHeaders' | 'signedAt'> {
  /** False if no connection could be made. Such a failure cannot be the message's fault. */
  readonly connected: boolean;
  /** It is certain that no request went to the target. */
  readonly isUnsent?: boolean;
  /** The text of a `Retry-After` header. */
  readonly retryAfter?: string;
  readonly directives?: readonly Directive[];
}

/** Carries attempts to one kind of target. */
export interface Transport {
  /**
   * Gets what sending needs, before the delivery is checked a last time and claimed. So a slow step here sends nothing
   * late, and a fault here does not cost an at-most-once delivery its only attempt.
   */
  prepare?(endpoint: PushEndpoint): Promise<void>;
  /** A receiver's failure is a result. It rejects only for our own faults. */
  send(outbound: Outbound): Promise<Sent>;
}
