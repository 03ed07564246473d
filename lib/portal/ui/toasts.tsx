import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { SECOND } from '../../../lambdas/domain/time';
import { IS_FRAMED, measureSight } from './embedding';

const SHOWN_MS = 5 * SECOND;

let show: ((latest: { text: string }) => void) | undefined;

export function toast(text: string): void {
  if (IS_FRAMED) void measureSight();
  show?.({ text });
}

export function Toasts(): VNode {
  const [latest, setLatest] = useState<{ text: string }>();
  show = setLatest;
  useEffect(() => {
    const timer = setTimeout(() => setLatest(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [latest]);
  return (
    <div class="toasts" role="status">
      {latest && <p>{latest.text}</p>}
    </div>
  );
}
