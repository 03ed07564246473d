const SEARCH = ['search', 'endpoint', 'status', 'tag'];

/** A path, its page, and the parameters that it takes. The first that matches wins. */
const PAGES: readonly (readonly [RegExp, string, string[]?])[] = [
  [/^\/endpoints\/new$/, 'new-endpoint'],
  [/^\/endpoints\/(?<id>[^/]+)$/, 'endpoint', ['status']],
  [/^\/endpoints\/(?<id>[^/]+)\/edit$/, 'edit-endpoint'],
  [/^\/endpoints\/(?<id>[^/]+)\/advanced$/, 'advanced'],
  [/^\/messages$/, 'messages', SEARCH],
  [/^\/messages\/(?<id>[^/]+)$/, 'message', ['endpoint']],
  [/^\/event-types$/, 'event-types'],
  [/^\/event-types\/(?<name>[^/]+)$/, 'event-type'],
  [/^\/notifications$/, 'notifications'],
];

/** Unlike `decodeURIComponent`, it does not throw at a stray percent sign. */
function decoded(part: string): string {
  return new URLSearchParams(`part=${part.replace(/[+&]/g, encodeURIComponent)}`).get('part') as string;
}

/**
 * The route that a link's `next` names, as in Svix's `?next=/endpoints/ep_1`. The browser is never sent to the path,
 * so it can lead nowhere but to one of these pages.
 */
export function linkedRoute(next: string): Record<string, string> {
  const [path = '', query] = next.split('?');
  const given = new URLSearchParams(query);
  for (const [pattern, page, names = []] of PAGES) {
    const match = pattern.exec(path.replace(/\/$/, ''));
    if (!match) continue;
    const parts = Object.entries(match.groups ?? {}).map(([name, part]) => [name, decoded(part)]);
    return { page, ...Object.fromEntries([...parts, ...[...given].filter(([name]) => names.includes(name))]) };
  }
  return {};
}
