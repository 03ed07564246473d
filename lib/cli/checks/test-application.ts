import type { Settings } from '../../../lambdas/domain/settings';
import { type Api, path, Refusal } from '../deployment/api';
import { readTrace, type TracedDelivery } from '../deployment/traces';
import { once } from './waiting';

export const DOCTOR_NAME = 'webhook-sender doctor';

/** What `GET /service` returns. */
export interface Service {
  /** The API's URL as the functions see it, which can differ from the one that this command uses. */
  readonly apiUrl: string;
  readonly settings: Settings;
  /** Absent before 0.3.0. */
  readonly version?: string;
}

export interface Published {
  readonly id: string;
  readonly timestamp: string;
}

export interface Target {
  readonly url: string;
  readonly headers?: object;
}

/** Something that the clean-up did not remove, and the command that does. */
export interface Leftover {
  readonly detail: string;
  readonly fix: string;
}

interface Created {
  readonly id: string;
  readonly createdAt: number;
  readonly eventType: string;
}

/** The one temporary application of a run. It is created at its first use, and shares nothing with another run. */
export class TestApplication {
  /** Every message that was sent to an endpoint, with its delivery as it was last seen. */
  readonly sent = new Map<string, { readonly endpointId: string; readonly delivery?: TracedDelivery }>();
  /** Set once the application exists. */
  id?: string;
  private catalogued?: string;

  constructor(
    readonly api: Api,
    private readonly service: Service,
  ) {}

  /** Ctrl-C does not interrupt these calls, or the clean-up would not know what they created. */
  readonly open = once(async (): Promise<Created> => {
    const api = this.api.uninterrupted();
    const { id, createdAt } = await api.call<{ id: string; createdAt: string }>('POST', '/app', { name: DOCTOR_NAME });
    this.id = id;
    const eventType = `doctor.${id}`;
    if (this.service.settings.validatePayloads) {
      this.catalogued = eventType;
      // The feature flag hides it from tenants' portals.
      await api.call('PUT', path`/event-type/${eventType}`, { description: DOCTOR_NAME, featureFlags: [id] });
    }
    return { id, createdAt: Date.parse(createdAt), eventType };
  });

  private readonly key = once(async (): Promise<string> => {
    const body = { name: DOCTOR_NAME, scope: 'publish', appId: (await this.open()).id };
    return (await this.api.call<{ key: string }>('POST', '/api-key', body)).key;
  });

  /** A route of the application, such as `/msg`. */
  async route(rest: string): Promise<string> {
    return path`/app/${(await this.open()).id}` + rest;
  }

  /** One of the application's own routes as a receiver, called with a key for this application alone. */
  async ownTarget(rest: string): Promise<Target> {
    const url = `${this.service.apiUrl}/api/v1${await this.route(rest)}`;
    return { url, headers: { authorization: `Bearer ${await this.key()}` } };
  }

  /** A message with no channel goes to no endpoint. `payload` is JSON text, and is sent as it is. */
  async publish(payload: string, fields: { channels?: string[]; eventId?: string } = {}): Promise<Published> {
    const body = Buffer.from(await this.publishRequest(payload, fields));
    return this.api.call('POST', await this.route('/msg?with_content=false'), body);
  }

  async publishRequest(payload: string, fields: object = {}): Promise<string> {
    const head = JSON.stringify({ eventType: (await this.open()).eventType, ...fields });
    return `${head.slice(0, -1)},"payload":${payload}}`;
  }

  async readDelivery(msgId: string, endpointId: string, api = this.api): Promise<TracedDelivery> {
    const { endpoints } = await readTrace(api, msgId, { app: (await this.open()).id, endpoint: endpointId });
    const delivery = endpoints[0] as TracedDelivery;
    this.sent.set(msgId, { endpointId, delivery });
    return delivery;
  }

  /** Deleting the application cancels its deliveries without a dead letter or an email, and erases its data. */
  async remove(): Promise<Leftover[]> {
    const { id, catalogued } = this;
    const leftovers: Leftover[] = [];
    const remove = async (what: string, route: string, fix: string): Promise<void> => {
      try {
        await this.api.uninterrupted().call('DELETE', route);
      } catch (error) {
        const isGone = error instanceof Refusal && error.status === 404;
        if (!isGone) leftovers.push({ detail: `The ${what} is left. ${(error as Error).message}`, fix });
      }
    };
    if (id) await remove('test application', path`/app/${id}`, `webhook-sender applications delete ${id}`);
    if (catalogued) {
      const route = path`/event-type/${catalogued}?expunge=true`;
      await remove('test event type', route, `DELETE /api/v1${route}`);
    }
    return leftovers;
  }
}
