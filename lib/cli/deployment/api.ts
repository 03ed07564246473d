import { randomUUID } from 'node:crypto';
import type { Problem } from '../../../lambdas/api/http/errors';
import { isName } from '../../../lambdas/api/http/fields';
import { LIMITS } from '../../../lambdas/domain/limits';
import { SECOND } from '../../../lambdas/domain/time';
import { Failure, UsageError } from '../shell/exit';
import type { Host } from '../shell/host';
import { exchange } from './exchange';
import { BRIEF, PATIENT, type Patience, unreachable, waitMs } from './retries';

/** A little longer than API Gateway's own timeout. */
const TIMEOUT_MS = 35 * SECOND;

export type Detail = string | readonly Problem[];

export class Refusal extends Failure {
  constructor(
    readonly status: number,
    readonly detail: Detail,
    /** The rest of the response's body. */
    readonly fields: { readonly code?: string; readonly iterator?: string } = {},
  ) {
    super(`The API returned ${status}: ${sentence(detail)}`);
  }
}

export class Unreachable extends Failure {}

export function sentence(detail: Detail): string {
  return typeof detail === 'string' ? detail : detail.map(({ msg }) => msg).join('; ');
}

/** Builds a path and validates its ids: `..` would turn a call on an endpoint into a call on its application. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  const bad = ids.find((id) => !isName(id));
  if (bad !== undefined) throw new UsageError(`${JSON.stringify(bad)} cannot be an id or a uid.`);
  return String.raw(parts, ...ids);
}

/** An API's URL, without the `/api/v1` or the slash that it may have been typed with. `subject` names it in the error. */
export function baseUrl(written: string, subject: string): string {
  const url = URL.parse(written);
  const isLoopback = url && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  if (!url || !(url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback))) {
    throw new UsageError(
      `${subject} must start with https://, or with http:// on loopback, because the key is sent to it.`,
    );
  }
  return url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/, '');
}

/** Checked before it is sent, because fetch would quote an invalid header, and so the key, in its error. */
export function readKey(written: string, subject: string): string {
  const key = written.trim();
  if (!/^[!-~]+$/.test(key)) throw new UsageError(`${subject} holds a space or a character that no key has.`);
  return key;
}

/** Decides when a request starts. */
type Turn = <Result>(request: () => Promise<Result>) => Promise<Result>;

interface Caller extends Pick<Host, 'signal' | 'sleep'> {
  /** Sees the headers of each JSON response that comes from the service itself, and not from a gateway. */
  onResponse?(headers: Headers): void;
}

export class Api {
  private key?: Promise<string>;

  constructor(
    readonly url: string,
    private readonly findKey: () => Promise<string>,
    private readonly host: Caller,
    private readonly patience: Patience = BRIEF,
    private readonly inTurn: Turn = (request) => request(),
  ) {}

  /** A client for long unattended work, which waits out an outage of a few minutes. */
  patient(): Api {
    return new Api(this.url, () => this.authorization(), this.host, PATIENT);
  }

  /** A client whose callers take turns, so that together they use one of the account's concurrent executions. */
  oneAtATime(): Api {
    let last: Promise<unknown> = Promise.resolve();
    const inTurn: Turn = (request) => {
      const result = last.then(request, request);
      last = result;
      return result;
    };
    return new Api(this.url, () => this.authorization(), this.host, this.patience, inTurn);
  }

  /** A client that ignores Ctrl-C, for calls that must finish, such as a clean-up. */
  uninterrupted(): Api {
    const sleep = (ms: number): Promise<void> => this.host.sleep(ms).catch(() => {});
    return new Api(this.url, () => this.authorization(), { signal: new AbortController().signal, sleep });
  }

  get<Result>(route: string): Promise<Result> {
    return this.call('GET', route);
  }

  /** A Buffer body is sent unchanged; any other body is serialized as JSON. */
  async call<Result>(method: string, route: string, body?: object): Promise<Result> {
    return JSON.parse((await this.text(method, route, body)) || '{}');
  }

  /** The object at `route`, or undefined if there is none. */
  find<Result>(route: string): Promise<Result | undefined> {
    return this.get<Result>(route).catch((error) => {
      if (error instanceof Refusal && error.status === 404) return undefined;
      throw error;
    });
  }

  /** A page can be empty without being the last. */
  async *pages<Item>(route: string, parameters: Record<string, string | undefined> = {}): AsyncGenerator<Item[]> {
    const query = new URLSearchParams({ limit: String(LIMITS.pageItems) });
    for (const [name, value] of Object.entries(parameters)) if (value !== undefined) query.set(name, value);
    for (;;) {
      const page = await this.get<{ data: Item[]; done: boolean; iterator: string }>(`${route}?${query}`);
      yield page.data;
      if (page.done) return;
      query.set('iterator', page.iterator);
    }
  }

  async list<Item>(route: string): Promise<Item[]> {
    const items: Item[] = [];
    for await (const page of this.pages<Item>(route)) items.push(...page);
    return items;
  }

  /** Every try has the same `Idempotency-Key`, so a request whose response was lost is safe to retry. */
  async text(method: string, route: string, body?: object, contentType = 'application/json'): Promise<string> {
    const { signal, sleep } = this.host;
    const headers = {
      authorization: `Bearer ${await this.authorization()}`,
      'content-type': contentType,
      'idempotency-key': randomUUID(),
    };
    const request = { method, headers, body: body instanceof Buffer ? body : JSON.stringify(body) };
    for (let tries = 0; ; tries++) {
      let failure: Failure;
      let isRetryable: boolean;
      let retryAfter: string | null = null;
      try {
        const { response, text } = await this.send(`/api/v1${route}`, request);
        const { ok, status, statusText } = response;
        const isJson = response.headers.get('content-type')?.includes('json');
        const { detail, message, ...fields } = JSON.parse(isJson && !ok ? text : '{}');
        if (isJson && (ok || detail)) this.host.onResponse?.(response.headers);
        if (ok && (isJson || status === 204)) return text;
        failure = new Refusal(
          status,
          detail ?? `${message || statusText}, which is not a response from webhook-sender`,
          fields,
        );
        isRetryable = status >= 500 || status === 429 || fields.code === 'in_progress';
        retryAfter = response.headers.get('retry-after');
      } catch (error) {
        signal.throwIfAborted();
        const { cause, isFinal } = unreachable(error, this.patience);
        failure = new Unreachable(`Could not reach ${this.url}: ${cause}`);
        isRetryable = !isFinal;
      }
      const wait = waitMs(this.patience, tries, retryAfter);
      if (!isRetryable || wait === undefined) throw failure;
      await sleep(wait);
    }
  }

  /** One try of a request to any path of the deployment. It adds no key. */
  send(fullPath: string, request: RequestInit = {}): ReturnType<typeof exchange> {
    return this.inTurn(() => exchange(this.url + fullPath, request, this.host.signal, TIMEOUT_MS));
  }

  private authorization(): Promise<string> {
    this.key ??= this.findKey().then((key) => readKey(key, 'The key'));
    return this.key;
  }
}
