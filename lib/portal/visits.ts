/** What the tenant saw at each step of the browser's history, so that going back finds the page as it was left. */

export interface Visit {
  /** The route, in a form that can be compared. */
  readonly address: string;
  readonly isReturn: boolean;
  /** Where the first page of its list starts, and whether that page is full. */
  listTop?: ListTop;
  scrollY?: number;
  /** The fragment for which the tenant left. */
  leftFor?: string;
  /** How far down the window the link to it was, if there was one. */
  linkTop?: number;
}

export interface ListTop {
  readonly iterator: string;
  readonly isFull: boolean;
}

/** By history entry, the latest last. */
const visits = new Map<string, Visit>();
let current: Visit = { address: '', isReturn: false };
let wayBack: string | undefined;

export function currentVisit(): Visit {
  return current;
}

export function linkTo(fragment: string | undefined): HTMLAnchorElement | undefined {
  return [...document.querySelectorAll<HTMLAnchorElement>('main a')].find(({ hash }) => hash === fragment);
}

/** A link back makes a new history entry, which should still count as a return. */
export function expectReturn(address: string): void {
  wayBack = address;
}

/** Call it while the page that is being left is still shown. */
export function startVisit(address: string): void {
  if (address === current.address) return;
  const linkTop = linkTo(location.hash)?.getBoundingClientRect().top;
  Object.assign(current, { scrollY, leftFor: location.hash, linkTop });
  const entry: string = history.state?.visit ?? crypto.getRandomValues(new Uint32Array(2)).join();
  const earlier =
    address === wayBack ? [...visits.values()].findLast((one) => one.address === address) : visits.get(entry);
  current = earlier?.address === address ? { ...earlier, isReturn: true } : { address, isReturn: false };
  wayBack = undefined;
  visits.delete(entry);
  visits.set(entry, current);
  // The browser would restore the position at once, before the page has loaded its content.
  history.scrollRestoration = 'manual';
  history.replaceState({ ...history.state, visit: entry }, '');
}
