import type { ComponentChildren, VNode } from 'preact';
import { isMissing } from '../api/errors';
import type { Load } from '../api/use-load';
import type { Tone } from './badge';
import { Button } from './button';
import { Icon, type IconName } from './icon';

interface EmptyProps {
  readonly icon: IconName;
  readonly title: string;
  readonly text: string;
  readonly action?: ComponentChildren;
  readonly heading?: 'h1' | 'p';
}

export function Empty({ icon, title, text, action, heading: Heading = 'p' }: EmptyProps): VNode {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon name={icon} />
      </span>
      <Heading class="empty-title">{title}</Heading>
      <p class="muted">{text}</p>
      {action}
    </div>
  );
}

const NOTICE_ICONS: Record<Tone, IconName> = {
  good: 'check',
  warn: 'alert',
  bad: 'alert',
  info: 'info',
  plain: 'info',
};

interface NoticeProps {
  readonly tone: Tone;
  readonly title?: string;
  /** A screen reader announces it at once, as it does an error. */
  readonly isUrgent?: boolean;
  readonly actions?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Notice({ tone, title, isUrgent = tone === 'bad', actions, children }: NoticeProps): VNode {
  return (
    <div class={`notice ${tone}`} role={isUrgent ? 'alert' : 'status'}>
      <Icon name={NOTICE_ICONS[tone]} />
      <div class="notice-text">
        {title && <strong>{title}</strong>}
        <p>{children}</p>
      </div>
      {actions && <div class="inline wrap">{actions}</div>}
    </div>
  );
}

export function Failure({ error }: { error?: Error }): VNode | null {
  return error ? <Notice tone="bad">{error.message}</Notice> : null;
}

interface LoadedProps<Value> {
  readonly load: Load<Value>;
  /** Shown for a 404, on pages where a 404 is expected. */
  readonly missing?: VNode;
  readonly children: (value: Value) => ComponentChildren;
}

export function Loaded<Value>({ load: { value, error, reload }, missing, children }: LoadedProps<Value>): VNode {
  if (missing && isMissing(error)) return missing;
  const retry = (
    <Button small onClick={reload}>
      Try again
    </Button>
  );
  return (
    <>
      {error && (
        <Notice
          tone={value ? 'warn' : 'bad'}
          title={value ? 'This may be out of date' : 'This could not be loaded'}
          actions={retry}
        >
          {error.message}
        </Notice>
      )}
      {value !== undefined && children(value)}
      {value === undefined && !error && (
        <div class="skeleton" role="status" aria-label="Loading" aria-busy="true">
          <span />
          <span />
          <span />
        </div>
      )}
    </>
  );
}
