import type { ComponentChildren, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { currentSchema, examplesOf } from '../../../lambdas/domain/event-type';
import { parseWritten, stringifyWritten } from '../../../lambdas/domain/json/written';
import type { EventType } from '../api/shapes';
import { type Load, useLoad } from '../api/use-load';
import { href } from '../route';
import { useSession } from '../session';
import { Badge } from '../ui/badge';
import { CopyButton, Segments } from '../ui/button';
import { BackLink, Card, PageHead } from '../ui/layout';
import { Empty, Loaded, Notice } from '../ui/states';
import { TextBlock } from '../ui/text-block';
import { fieldsOf, MAX_FIELDS, type SchemaField } from './schema-fields';

const VIEWS = ['Fields', 'JSON Schema'] as const;

function FieldRow({ path, type, isRequired, onlyIn, descriptions, values, hasOtherValues }: SchemaField): VNode {
  return (
    <li class="row">
      <div class="grow">
        <code class="strong">{path}</code>{' '}
        <span class="hint">{[type, isRequired && 'required'].filter(Boolean).join(', ')}</span>
        {onlyIn && <p class="hint">Only for {onlyIn.join(' or ')}</p>}
        {descriptions.map((text) => (
          <p key={text} class="muted">
            {text}
          </p>
        ))}
        {values.length > 0 && (
          <p class="hint">
            {hasOtherValues ? 'Values include' : 'Values'}: <code>{values.join(', ')}</code>
          </p>
        )}
      </div>
    </li>
  );
}

function SchemaCard({ schema }: { schema: Readonly<Record<string, unknown>> }): VNode {
  const fields = useMemo(() => fieldsOf(schema), [schema]);
  const [view, setView] = useState<(typeof VIEWS)[number]>(fields.length > 0 ? 'Fields' : 'JSON Schema');
  const tools = fields.length > 0 && <Segments label="View" names={VIEWS} chosen={view} onChoose={setView} />;
  return (
    <Card title="Schema" tools={tools} flush={view === 'Fields'}>
      {view === 'Fields' ? (
        <ul class="rows">
          {fields.map((field) => (
            <FieldRow key={field.path} {...field} />
          ))}
          {fields.length === MAX_FIELDS && <li class="row hint">The JSON Schema has any further fields.</li>}
        </ul>
      ) : (
        <TextBlock label="JSON Schema" text={stringifyWritten(schema, 2)} />
      )}
    </Card>
  );
}

function ExampleCard({ title, example }: { title: string; example: unknown }): VNode {
  const text = stringifyWritten(example, 2);
  return (
    <Card title={title} tools={<CopyButton text={text} what={title.toLowerCase()} />}>
      <TextBlock label={`${title} text`} text={text} />
    </Card>
  );
}

function EventTypeView({ entry, children }: { entry: EventType; children: ComponentChildren }): VNode {
  const { name, description, archived, deprecated } = entry;
  const described = { schemas: entry.schemas ?? undefined };
  const schema = currentSchema(described);
  const examples = examplesOf(described);
  const badge = (archived || deprecated) && <Badge tone="warn">{archived ? 'Archived' : 'Deprecated'}</Badge>;
  return (
    <>
      <PageHead title={name} badge={badge}>
        {children}
      </PageHead>
      {archived && (
        <Notice tone="warn" title="This event type is archived">
          It is no longer among the event types that we list, so do not count on new messages of it. This page stays to
          explain earlier ones.
        </Notice>
      )}
      {description && <p class="prose">{description}</p>}
      {schema ? (
        <div class={examples.length > 0 ? 'columns wide-side' : undefined}>
          <SchemaCard schema={schema} />
          <div class="stack">
            {examples.map((example, at) => (
              <ExampleCard title={examples.length > 1 ? `Example ${at + 1}` : 'Example'} example={example} />
            ))}
          </div>
        </div>
      ) : (
        <Card flush>
          <Empty icon="tag" title="It has no schema or example" text="Its messages show what it contains." />
        </Card>
      )}
    </>
  );
}

/** The children are the page's actions. */
export function LoadedEventType({ load, children }: { load: Load<EventType>; children: ComponentChildren }): VNode {
  const missing = (
    <Empty heading="h1" icon="tag" title="There is no such event type" text="It may have been removed." />
  );
  return (
    <>
      <BackLink page="event-types" />
      <Loaded load={load} missing={missing}>
        {(entry) => <EventTypeView entry={entry}>{children}</EventTypeView>}
      </Loaded>
    </>
  );
}

export function EventTypePage({ name }: { name: string }): VNode {
  const { client } = useSession();
  const path = `/event-type/${encodeURIComponent(name)}`;
  return (
    <LoadedEventType load={useLoad(path, async () => parseWritten(await client.text(path)) as EventType)}>
      <a class="button" href={href('messages', { search: name })}>
        Find its messages
      </a>
    </LoadedEventType>
  );
}
