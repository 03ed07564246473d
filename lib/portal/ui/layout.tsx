import type { ComponentChildren, VNode } from 'preact';
import { currentRoute, href, origin, returnBy } from '../route';
import { Icon } from './icon';

interface PageHeadProps {
  readonly title: string;
  readonly text?: ComponentChildren;
  readonly badge?: ComponentChildren;
  /** The page's actions. */
  readonly children?: ComponentChildren;
}

export function PageHead({ title, text, badge, children }: PageHeadProps): VNode {
  return (
    <div class="page-head">
      <div class="page-title">
        <div class="inline wrap">
          <h1 class="clamp">{title}</h1>
          {badge}
        </div>
        {text && <p class="muted clamp">{text}</p>}
      </div>
      {children && <div class="inline wrap">{children}</div>}
    </div>
  );
}

const LISTS: Record<string, string> = {
  endpoints: 'Endpoints',
  endpoint: 'Endpoint',
  advanced: 'Advanced settings',
  messages: 'Messages',
  'event-types': 'Event types',
};

/** Where the tenant came from, with its search and page, or else the given page. */
export function useWayBack(page: string, id?: string): { to: string; label: string } {
  const from = origin(currentRoute());
  const target = from?.page && Object.hasOwn(LISTS, from.page) ? from : { page, id };
  return { to: href(target.page as string, target), label: LISTS[target.page as string] as string };
}

export function BackLink({ page, id }: { page: string; id?: string }): VNode {
  const { to, label } = useWayBack(page, id);
  return (
    <a class="back" href={to} onClick={() => currentRoute().back && returnBy(to)}>
      <Icon name="back" />
      {label}
    </a>
  );
}

interface CardProps {
  readonly title?: string;
  readonly tools?: ComponentChildren;
  /** The content reaches the card's edges. */
  readonly flush?: boolean;
  readonly children: ComponentChildren;
}

export function Card({ title, tools, flush, children }: CardProps): VNode {
  return (
    <section class="card" aria-label={title}>
      {title && (
        <div class="card-head">
          <h2>{title}</h2>
          {tools && <div class="inline wrap">{tools}</div>}
        </div>
      )}
      <div class={flush ? 'flush' : 'card-body'}>{children}</div>
    </section>
  );
}

/** A fact's value, when it is a list of names. */
export function Chips({ names }: { names: readonly string[] }): VNode {
  return (
    <dd class="chips">
      {names.map((name) => (
        <code key={name}>{name}</code>
      ))}
    </dd>
  );
}

/** Items for a list of facts. Those with no value are left out. */
export function Facts({ facts }: { facts: Readonly<Record<string, ComponentChildren>> }): VNode {
  const known = Object.entries(facts).filter(([, value]) => value);
  return <>{known.flatMap(([name, value]) => [<dt key={name}>{name}</dt>, <dd key={`${name} value`}>{value}</dd>])}</>;
}
