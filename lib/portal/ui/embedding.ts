/**
 * A frame that has the height of its content, as in Svix's `<AppPortal fullSize>`, never scrolls: the site around it
 * does. Nothing tells the page which kind of frame it is in, so all of this also holds in one of a fixed height.
 */

export const IS_FRAMED = parent !== window;

const root = document.documentElement;

/** Not `scrollHeight`, which is never less than the frame's height, so that the frame could not shrink. */
function neededHeight(): number {
  const dialog = document.querySelector<HTMLElement>('dialog[open]');
  const dialogEnd = dialog ? dialog.offsetTop + dialog.scrollHeight + 24 : 0;
  return Math.ceil(Math.max(document.body.getBoundingClientRect().height, dialogEnd));
}

/** Any site may frame the page, and a height is all that it is told. */
function reportHeight(): void {
  parent.postMessage({ type: 'svix.iframe-resizer-height', payload: { height: neededHeight() } }, '*');
}

const sizes = new ResizeObserver(reportHeight);

export function fitFrame(): void {
  if (!IS_FRAMED) return;
  root.classList.add('framed');
  sizes.observe(document.body);
  addEventListener('resize', reportHeight);
}

/** Makes room for a dialog's content, until the function that it returns is called. */
export function fitDialog(content: Element): () => void {
  sizes.observe(content);
  return () => {
    sizes.unobserve(content);
    reportHeight();
  };
}

/** Tells the style sheet where the part of the frame that is in sight starts and ends. */
export function measureSight(): Promise<void> {
  const probe = document.body.appendChild(Object.assign(document.createElement('div'), { className: 'sight' }));
  return new Promise((resolve) => {
    const observer = new IntersectionObserver(([entry]) => {
      const { top, bottom } = entry?.isIntersecting ? entry.intersectionRect : { top: 0, bottom: innerHeight };
      root.style.setProperty('--sight-top', `${top}px`);
      root.style.setProperty('--sight-bottom', `${bottom}px`);
      observer.disconnect();
      probe.remove();
      resolve();
    });
    observer.observe(probe);
  });
}
