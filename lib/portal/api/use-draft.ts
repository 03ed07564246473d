import { useLayoutEffect, useState } from 'preact/hooks';
import { useSession } from '../session';
import { toast } from '../ui/toasts';
import type { Client } from './client';
import { Merge } from './merge';
import { Writer } from './writer';

/**
 * What the tenant has typed and not saved outlives its form, and its link. It is kept in memory and never in the
 * browser's storage, because even a URL or a script can hold a secret. So the browser asks before it leaves the portal.
 */

interface DraftOptions<Value, Stored> {
  /** Starts with the API path of what is edited, so that no other application or endpoint gets the draft. */
  readonly key: string;
  readonly title: string;
  readonly initial: Value;
  /** What `initial` was made from, if the form changes something that exists. */
  readonly stored?: Stored;
  /** The texts to offer once the link has expired, by their labels. It leaves out the fields for secrets. */
  texts(value: Value): Readonly<Record<string, string | undefined>>;
}

interface Kept<Value = object> extends DraftOptions<Value, object> {
  value: Value;
  readonly client: Client;
  /** It knows of lost responses, so a form that is opened again creates nothing twice. */
  readonly writer: Writer;
}

/** What a form needs of any draft. */
export interface Unsaved {
  /** The form opened with what was typed on an earlier visit. */
  readonly isRestored: boolean;
  /** It has been saved or canceled. */
  end(): void;
  /** Goes back to what is stored. */
  discard(): void;
}

export interface Draft<Value, Stored extends object> extends Unsaved {
  readonly value: Value;
  readonly merge: Merge<Stored>;
  readonly writer: Writer;
  change(part: Partial<Value>): void;
}

const drafts = new Map<string, Kept>();

function askBeforeUnload(event: Event): void {
  event.preventDefault();
}

function keep(key: string, draft: Kept | undefined): void {
  if (draft) drafts.set(key, draft);
  else drafts.delete(key);
  if (drafts.size > 0) addEventListener('beforeunload', askBeforeUnload);
  else removeEventListener('beforeunload', askBeforeUnload);
}

/** For what has been deleted. */
export function dropDrafts(path: string): void {
  for (const key of drafts.keys()) if (key.startsWith(`${path}/`)) keep(key, undefined);
}

/** The drafts that were typed under one link. */
export function draftsOf(client: Client): { key: string; title: string; texts: ReturnType<Kept['texts']> }[] {
  const own = [...drafts.values()].filter((draft) => draft.client === client);
  return own.map(({ key, title, texts, value }) => ({ key, title, texts: texts(value) }));
}

export function useDraft<Value extends object, Stored extends object = object>(
  options: DraftOptions<Value, Stored>,
): Draft<Value, Stored> {
  const { client } = useSession();
  const { key } = options;

  type Own = Kept<Value> & { readonly merge: Merge<Stored> };

  function start(): Own {
    const merge = new Merge(options.stored as Stored);
    return { ...options, value: options.initial, merge, client, writer: new Writer(client) };
  }

  const [{ draft, isRestored }, setState] = useState(() => {
    const found = drafts.get(key) as Own | undefined;
    if (!found) return { draft: start(), isRestored: false };
    const restored = { ...found, client, writer: found.client === client ? found.writer : new Writer(client) };
    keep(key, restored);
    return { draft: restored, isRestored: true };
  });
  useLayoutEffect(
    () => () => {
      if (drafts.has(key)) toast('Not saved yet. The form keeps your changes while this tab is open.');
    },
    [],
  );

  return {
    value: draft.value,
    merge: draft.merge,
    writer: draft.writer,
    isRestored,
    change(part) {
      draft.value = { ...draft.value, ...part };
      const isEdited = draft.merge.hasLostResponse || JSON.stringify(draft.value) !== JSON.stringify(draft.initial);
      keep(key, isEdited ? draft : undefined);
      setState({ draft, isRestored });
    },
    end() {
      // While a save was under way, the tenant may have opened the form again and typed more.
      if (drafts.get(key)?.value === draft.value) keep(key, undefined);
    },
    discard() {
      keep(key, undefined);
      setState({ draft: start(), isRestored: false });
    },
  };
}
