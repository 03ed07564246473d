import { SECOND } from '../../../lambdas/domain/time';
import { linkTo, type Visit } from '../visits';
import { IS_FRAMED } from './embedding';

/** After that, a jump would be a surprise. */
const PATIENCE_MS = 10 * SECOND;

export function scrollToTop(): void {
  scrollTo(0, 0);
  if (IS_FRAMED) document.querySelector('header')?.scrollIntoView({ block: 'nearest' });
}

/**
 * Scrolls to where the tenant was, and gives the focus to the link that was followed. A page loads in parts, so this goes
 * on until all are there, the tenant takes over, or the function that it returns is called.
 */
export function restoreScroll({ scrollY: leftAt = 0, leftFor, linkTop = 0 }: Visit): () => void {
  const listening = new AbortController();
  const { signal } = listening;
  const sizes = new ResizeObserver(restore);
  const timer = setTimeout(stop, PATIENCE_MS);

  function stop(): void {
    listening.abort();
    sizes.disconnect();
    clearTimeout(timer);
  }

  function restore(): void {
    const link = linkTo(leftFor);
    // What is above the link may have changed in height.
    const top = link && leftAt > 0 ? scrollY + link.getBoundingClientRect().top - linkTop : leftAt;
    scrollTo(0, top);
    if (document.querySelector('.skeleton')) return;
    link?.focus({ preventScroll: true });
    // The position of the site around a frame cannot be read or set, but the link can be brought into sight.
    if (IS_FRAMED && leftAt === 0 && link) {
      if (link.getBoundingClientRect().bottom > innerHeight) return;
      link.scrollIntoView({ block: 'nearest' });
    }
    if (Math.abs(scrollY - top) < 1) stop();
  }

  sizes.observe(document.body);
  addEventListener('resize', restore, { signal });
  for (const input of ['wheel', 'pointerdown', 'keydown']) addEventListener(input, stop, { signal, passive: true });
  return stop;
}
