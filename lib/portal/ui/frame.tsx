import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { BRAND_NAME, Brand } from '../brand/brand';
import { href } from '../route';
import { currentVisit } from '../visits';
import { restoreScroll, scrollToTop } from './scrolling';
import { Toasts } from './toasts';

interface FrameProps {
  /** Labels, by page. */
  readonly sections: Readonly<Record<string, string>>;
  readonly section: string;
  readonly title: string;
  /** A change of it is a new page, which starts at its top unless the tenant returns to it. */
  readonly place: string;
  readonly besideBrand?: ComponentChildren;
  readonly children: ComponentChildren;
}

/** The header and the main region of the portal, and of the public catalogue. */
export function Frame({ sections, section, title, place, besideBrand, children }: FrameProps): VNode {
  const main = useRef<HTMLElement>(null);
  const lastPlace = useRef(place);
  const visit = currentVisit();

  useEffect(() => {
    document.title = `${title} · ${BRAND_NAME}`;
    // Not on the first page: in a frame, that would take the focus from the site around it.
    if (lastPlace.current === place) return;
    lastPlace.current = place;
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
    if (!visit.isReturn) scrollToTop();
  }, [place, title]);

  useEffect(() => (visit.isReturn ? restoreScroll(visit) : undefined), [visit]);

  return (
    <>
      <header class="top">
        <div class="top-inner">
          <div class="brand">
            <div class="brand-part">
              <Brand />
            </div>
            {besideBrand && <div class="brand-part">{besideBrand}</div>}
          </div>
          <nav aria-label="Sections">
            {Object.entries(sections).map(([one, label]) => (
              <a key={one} href={href(one)} aria-current={one === section ? 'page' : undefined}>
                {label}
              </a>
            ))}
          </nav>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <div class="stack" key={place}>
          {children}
        </div>
      </main>
      <Toasts />
    </>
  );
}
