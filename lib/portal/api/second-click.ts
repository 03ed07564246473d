/**
 * A call can be over before the second click of a double click, which would then repeat it, or land on whatever has
 * moved under the pointer: the next row's button, or a dialog's. So that click is dropped before any handler sees it.
 * `event.detail` would not do, as it counts neither taps nor key presses.
 */

/** A little over the double-click time that desktop systems start with. */
const WITHIN_MS = 600;
const WITHIN_PIXELS = 16;

let latest: { readonly event: MouseEvent; readonly at: number; hadEffect?: boolean } | undefined;

function isSecondClick({ target, detail, clientX, clientY }: MouseEvent): boolean {
  if (!latest?.hadEffect || Math.abs(Date.now() - latest.at) > WITHIN_MS) return false;
  const first = latest.event;
  const isByPointer = detail > 0 && first.detail > 0;
  const distance = Math.hypot(clientX - first.clientX, clientY - first.clientY);
  return target === first.target || (isByPointer && distance <= WITHIN_PIXELS);
}

/** Says whether the click that was just handled did something that a second one must not follow. */
export function noteEffect(hadEffect: boolean): void {
  if (latest) latest.hadEffect = hadEffect;
}

/** A held Enter presses a button or submits a form again and again, for longer than any double click. */
function dropHeldEnter(event: KeyboardEvent): void {
  if (event.repeat && event.key === 'Enter' && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
}

export function dropSecondClicks(): void {
  function filter(event: MouseEvent): void {
    if (isSecondClick(event)) {
      event.preventDefault();
      event.stopPropagation();
    } else latest = { event, at: Date.now() };
  }
  addEventListener('click', filter, true);
  addEventListener('keydown', dropHeldEnter, true);
  // After typing or another key, a press is meant.
  addEventListener('input', () => noteEffect(false), true);
  addEventListener('keydown', ({ key }) => key === 'Enter' || key === ' ' || noteEffect(false), true);
}
