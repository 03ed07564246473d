import { useLayoutEffect } from 'preact/hooks';
import { go } from '../route';
import { useSession } from '../session';
import { currentVisit, type ListTop } from '../visits';
import type { Page } from './shapes';
import { type Load, REFRESH, type Refresh, useLoad } from './use-load';

export const PAGE_ITEMS = 15;
/** A filtered page can be empty without being the last. */
const MAX_EMPTY_PAGES = 5;

/** The part of a route that says which page of its list is shown. */
export const FIRST_PAGE = { older: undefined, newer: undefined };

type LoadPage<Item> = (iterator?: string) => Promise<Page<Item>>;

interface Shown<Item> extends Page<Item> {
  readonly hasNewer: boolean;
  readonly hasOlder: boolean;
}

export interface Pages<Item> extends Load<Shown<Item>> {
  readonly isFirst: boolean;
  readonly newer?: () => void;
  readonly older?: () => void;
  newest(): void;
}

async function filled<Item>(
  loadPage: LoadPage<Item>,
  from: string | undefined,
  onward: 'iterator' | 'prevIterator',
): Promise<Page<Item>> {
  let page = await loadPage(from);
  for (let empty = 1; empty < MAX_EMPTY_PAGES && page.data.length === 0 && !page.done; empty++) {
    page = await loadPage(page[onward] as string);
  }
  return page;
}

/** Once it is full it keeps its rows: new ones would push them to the second page, where they would be read again. */
async function firstPage<Item>(loadPage: LoadPage<Item>, top?: ListTop): Promise<Shown<Item>> {
  if (!top?.isFull) {
    const page = await filled(loadPage, undefined, 'iterator');
    if (!top || page.done) return { ...page, hasNewer: false, hasOlder: !page.done };
  }
  const arrived = await loadPage(top.iterator);
  const page = await filled(loadPage, arrived.iterator ?? undefined, 'iterator');
  return { ...page, hasNewer: arrived.data.length > 0, hasOlder: !page.done };
}

function topOf({ data, prevIterator, hasNewer, hasOlder }: Shown<unknown>): ListTop | undefined {
  return prevIterator && data.length > 0 ? { iterator: prevIterator, isFull: hasOlder || hasNewer } : undefined;
}

/** The page is part of the route, so that Back, a reload and a copied link find it again. A route has one such list. */
export function usePages<Item>(
  key: string,
  loadPage: LoadPage<Item>,
  refreshMs: Refresh<Page<Item>> = () => REFRESH.usualMs,
): Pages<Item> {
  const { route } = useSession();
  const { older, newer } = route;
  const isFirst = !older && !newer;
  const visit = currentVisit();

  async function loadShown(_: AbortSignal, shown?: Shown<Item>): Promise<Shown<Item>> {
    if (isFirst) return firstPage(loadPage, shown ? topOf(shown) : currentVisit().listTop);
    const page = await filled(loadPage, older ?? newer, older ? 'iterator' : 'prevIterator');
    return { ...page, hasNewer: Boolean(older) || !page.done, hasOlder: !older || !page.done };
  }

  const load = useLoad(`${key} ${older} ${newer}`, loadShown, refreshMs);
  useLayoutEffect(() => {
    if (isFirst && load.value) visit.listTop = topOf(load.value);
  }, [load.value, visit]);

  function restart(): void {
    visit.listTop = undefined;
    load.restart();
  }

  const { hasNewer, hasOlder, iterator, prevIterator } = load.value ?? {};
  const turn = (place: object) => () => go(route.page ?? 'endpoints', { ...route, ...FIRST_PAGE, ...place });
  return {
    ...load,
    isFirst,
    newer: hasNewer ? turn({ newer: prevIterator }) : undefined,
    older: hasOlder ? turn({ older: iterator }) : undefined,
    newest: isFirst ? restart : turn({}),
  };
}
