import { ApiError } from './errors';

export type Params = Readonly<Record<string, string>>;

/** Removes the slashes that a base URL leaves when it ends in one, and a trailing slash. Nothing else is normalised. */
export function routedPath(path: string): string {
  return path.replace(/^\/*(api\/v1\/)?\/*/, '/$1').replace(/(?<=.)\/$/, '');
}

/** Svix's operational webhooks are the endpoints of our built-in application. */
export function withoutAlias(path: string): string {
  return path.replace(/^\/api\/v1\/operational-webhook(?=\/endpoint(\/|$))/, '/api/v1/app/operator');
}

/** The template's parameters, if the path fits it. API Gateway has decoded the path, so they are taken as they are. */
export function matchPath(template: readonly string[], segments: readonly string[]): Params | undefined {
  if (template.length !== segments.length) return undefined;
  const params: Record<string, string> = {};
  for (const [at, segment] of segments.entries()) {
    const wanted = template[at] as string;
    if (wanted.startsWith('{')) params[wanted.slice(1, -1)] = segment;
    else if (wanted !== segment) return undefined;
  }
  return params;
}

/** Refuses a path in which an id that is empty, `.` or `..` could stand for another resource than the caller meant. */
export function pathRefusal(method: string, written: string): ApiError | undefined {
  const path = routedPath(written);
  const refusal = (cause: string): ApiError =>
    new ApiError(400, 'malformed_path', `The path ${cause}. Check that no id in it is empty, "." or ".."`);
  if (/\/\.{0,2}(\/|$)/.test(path) && path !== '/') return refusal('has an empty segment or a dot segment');
  // A client resolves /app/shop/endpoint/.. to /app/shop/ before it sends the request.
  if (/^(PUT|PATCH|DELETE)$/.test(method) && written.endsWith('/') && /^\/api\/v1\/app\/[^/]+$/.test(path)) {
    return refusal('ends in a slash, which is not allowed when an application is changed or deleted');
  }
  return undefined;
}

/** The only paths under `/api/v1` that respond without a key. */
export const HEALTH_PATHS = ['/health', '/health/ping'];
