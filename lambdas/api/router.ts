import { VERSION, VERSION_HEADER } from '../domain/version';
import { logFault } from '../runtime/log';
import type { Reply } from '../store/idempotency-records';
import { authenticate } from './auth/authenticate';
import { requireCloudFront } from './auth/cloudfront';
import { ApiError, asApiError } from './http/errors';
import type { ApiRequest, Operation } from './http/operation';
import { HEALTH_PATHS, matchPath, pathRefusal, routedPath, withoutAlias } from './http/paths';
import { serve } from './http/pipeline';
import type { Services } from './http/services';
import { BATCH_OPERATIONS } from './messages/batch-routes';
import { PUBLISH_OPERATIONS } from './messages/publish-routes';
import { PORTAL, serveAsset } from './portal/assets';

interface Route {
  readonly operation: Operation;
  readonly template: string[];
}

function routesOf(operations: readonly Operation[]): Route[] {
  return operations.map((operation) => ({ operation, template: `/api/v1${operation.path}`.split('/') }));
}

const PUBLISHING = routesOf([...PUBLISH_OPERATIONS, ...BATCH_OPERATIONS]);
let everyRoute: Promise<Route[]> | undefined;

/** Building the other operations' schemas would be a quarter of a cold start, which a publish need not wait for. */
function allRoutes(): Promise<Route[]> {
  everyRoute ??= import('./operations').then(({ OPERATIONS }) => routesOf(OPERATIONS));
  return everyRoute;
}

const HEADERS = {
  'content-type': 'application/json',
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  [VERSION_HEADER]: VERSION,
};

function respond({ status, text }: Reply, headers: Record<string, string> = {}): Response {
  return new Response(text, { status, headers: text === undefined ? headers : { ...HEADERS, ...headers } });
}

function refuse({ status, code, detail, headers, fields }: ApiError): Response {
  const challenge = status === 401 ? { 'www-authenticate': 'Bearer' } : undefined;
  return respond({ status, text: JSON.stringify({ code, detail, ...fields }) }, { ...headers, ...challenge });
}

async function unsupported({ method, path }: ApiRequest): Promise<Response> {
  const call = `${method} ${path.slice(0, 1024)}`;
  const segments = path.split('/');
  const others = (await allRoutes()).filter(({ template }) => matchPath(template, segments));
  const allow = [...new Set(others.map(({ operation }) => operation.method))].join(', ');
  if (allow)
    return refuse(new ApiError(405, 'method_not_allowed', `${call} is not supported; use ${allow}`, { allow }));
  return refuse(new ApiError(404, 'unsupported', `${call} is not supported; /api/v1/openapi.json lists the calls`));
}

/** Returns nothing if no route has the request's method and path. */
async function serveRoute(services: Services, request: ApiRequest): Promise<Response | undefined> {
  const method = request.method === 'HEAD' ? 'GET' : request.method;
  const segments = request.path.split('/');
  for (const routes of [() => PUBLISHING, allRoutes]) {
    for (const { operation, template } of await routes()) {
      const params = operation.method === method && matchPath(template, segments);
      if (params) return respond(await serve(services, operation, request, params));
    }
  }
  if (method !== 'GET') return undefined;
  if (HEALTH_PATHS.some((path) => request.path === `/api/v1${path}`)) return respond({ status: 204 });
  const { store } = services;
  if (store.settings.publicCatalog && segments[1] === 'catalog') {
    const { serveCatalog } = await import('./catalog/on-demand/catalog');
    const onFault = (error: unknown): void => logFault('api', error, { request_id: request.id });
    return serveCatalog({ store, onFault }, request.path, request.headers);
  }
  return serveAsset(PORTAL, request.path, store.settings, request.headers['if-none-match']);
}

function isPreflight({ method, headers }: ApiRequest): boolean {
  return method === 'OPTIONS' && Boolean(headers.origin && headers['access-control-request-method']);
}

/** The path never goes through a URL parser, which would decode it again and resolve its dots and backslashes. */
export async function route(services: Services, received: ApiRequest): Promise<Response> {
  // The gateway adds the CORS headers, but leaves the status to its default route. No check comes first: a browser
  // sends no key here, and would hide the reason for a refusal, which the call itself gets.
  if (isPreflight(received)) return respond({ status: 204 });
  const request = { ...received, path: withoutAlias(routedPath(received.path)) };
  try {
    if (services.cloudFront) await requireCloudFront(services.cloudFront, request, services.apiUrl);
    const refusal = pathRefusal(received.method, received.path);
    const response = refusal ? undefined : await serveRoute(services, request);
    if (response) return response;
    await authenticate(services, request, false);
    return refusal ? refuse(refusal) : await unsupported(request);
  } catch (error) {
    return refuse(asApiError(error, request.id));
  }
}
