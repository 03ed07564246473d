import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { linkedRoute } from './deep-link';
import { expectReturn, startVisit } from './visits';

/**
 * The token, the page and its search all live in the URL's fragment. No server sees the fragment, and it survives a
 * reload or a second tab without browser storage, which an iframe may be denied.
 */
export type Route = Readonly<Record<string, string | undefined>>;

/** What an id, a uid or an event type looks like. Only such text may become part of an API path. */
export const NAME = /^(?!\.+$)[\w.:@+=-]+$/;

function parseRoute(text: string): Route {
  return Object.fromEntries(new URLSearchParams(text));
}

/** Svix's links and its React component put their options in the query. */
const OPTIONS = parseRoute(location.search);

export function currentRoute(): Route {
  const { next = OPTIONS.next, ...route } = parseRoute(location.hash.slice(1));
  return next && !route.page ? { ...route, ...linkedRoute(next) } : route;
}

function addressOf(route: Route): string {
  const values = new URLSearchParams(queryString({ page: 'endpoints', ...route }));
  values.sort();
  return values.toString();
}

/** Makes the link to this fragment, which is about to be followed, find its page as the tenant left it. */
export function returnBy(to: string): void {
  expectReturn(addressOf(parseRoute(to.slice(1))));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    function follow(): void {
      setRoute(currentRoute());
      startVisit(addressOf(currentRoute()));
    }
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}

const DARK_MODES = new Map(Object.entries({ true: 'dark', false: 'light', auto: '' }));

export function useTheme({ theme = '' }: Route): void {
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = DARK_MODES.get(OPTIONS.darkMode ?? '') ?? theme;
  }, [theme]);
}

/** Leaves out what is empty. */
export function queryString(values: Readonly<Record<string, string | number | undefined>>): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== '');
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

export function href(page: string, values: Route = {}): string {
  const { token, theme } = currentRoute();
  const { token: _token, theme: _theme, page: _page, ...own } = values;
  return `#${queryString({ token, theme, page, ...own })}`;
}

/** A link from a list to one of its items, whose link back then finds the list's search and page. */
export function hrefInto(page: string, values: Route): string {
  const { token: _token, theme: _theme, ...here } = currentRoute();
  return href(page, { ...values, back: queryString({ page: 'endpoints', ...here }) });
}

/** The route that `hrefInto` left, if there is one. */
export function origin({ back }: Route): Route | undefined {
  return back ? parseRoute(back) : undefined;
}

export function go(page: string, values?: Route): void {
  location.hash = href(page, values);
}

/** For after a call: it goes nowhere if the tenant has left the page in the meantime. */
export function useGo(): (to: string) => void {
  const isShown = useRef(true);
  useEffect(
    () => () => {
      isShown.current = false;
    },
    [],
  );
  return (to) => {
    if (isShown.current) location.hash = to;
  };
}
