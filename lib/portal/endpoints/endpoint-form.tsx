import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { maskUrl } from '../../../lambdas/domain/endpoint/url-mask';
import { CallError, fieldError } from '../api/errors';
import type { Endpoint, OAuth2Client, ResponseOf } from '../api/shapes';
import { useAction } from '../api/use-action';
import { useDraft } from '../api/use-draft';
import type { Writer } from '../api/writer';
import { href, useGo } from '../route';
import { useSession } from '../session';
import { Input } from '../ui/fields';
import { ActionForm } from '../ui/form';
import { toast } from '../ui/toasts';
import {
  askedFor,
  CredentialFields,
  type Credentials,
  checkAllAsked,
  credentialsPatch,
  isStoppedByVariables,
  withoutRequests,
} from './credential-fields';
import { choiceText, chosenEventTypes, EventTypePicker, initialChoice } from './event-type-picker';
import { InitialFilterFields, initialFilterText, NO_FILTER, useInitialSettings } from './filter/initial-filter';
import { isHttp, isPolled } from './kinds';
import { isSameOrigin, StoredPassword, urlToSave } from './stored-password';
import { VariablesNotice } from './transformation/variables-notice';

type Fields = Pick<Endpoint, 'url' | 'description' | 'eventTypes' | 'throttleRate'>;

const BLANK: Fields = { url: '', description: '', eventTypes: null, throttleRate: null };
const NAMES = { url: 'URL', description: 'description', eventTypes: 'event types', throttleRate: 'rate limit' };

interface EndpointFormProps {
  /** Without one, the form creates an endpoint. */
  readonly stored?: Endpoint & { readonly oauth2: OAuth2Client | null };
  /** Stands in place of the URL, which a destination lacks. */
  readonly children?: ComponentChildren;
  readonly backTo: string;
}

/** NaN would be sent as null, and lift the limit. */
function readRate(written: string): number | null {
  if (written.trim() === '') return null;
  if (!/^\s*\d{1,9}\s*$/.test(written))
    throw fieldError('throttleRate', 'must be a whole number, such as 50, or empty');
  return Number(written);
}

/** What nearly every endpoint needs. Everything else is a card in `advanced/`. */
export function EndpointForm({ stored, backTo, children }: EndpointFormProps): VNode {
  const { client, app, application } = useSession();
  const path = stored ? `${app}/endpoint/${stored.id}` : `${app}/endpoint`;
  const initial: Fields = stored ?? BLANK;
  const draft = useDraft({
    key: `${path}/form`,
    title: stored ? 'Edit endpoint' : 'Add an endpoint',
    initial: {
      openedUrl: initial.url,
      url: initial.url,
      removesPassword: false,
      description: initial.description,
      choice: initialChoice(initial.eventTypes),
      rate: String(initial.throttleRate ?? ''),
      filter: NO_FILTER,
      asked: undefined as Credentials | undefined,
    },
    stored: initial,
    texts: (value) => ({
      URL: maskUrl(value.url),
      Description: value.description,
      'Event types': choiceText(value.choice),
      Filter: initialFilterText(value.filter),
      'Rate limit': value.rate,
    }),
  });
  const { openedUrl, url, removesPassword, description, choice, rate, filter, asked } = draft.value;
  const [storedUrl, setStoredUrl] = useState(initial.url);
  const [hasVariables, setHasVariables] = useState(false);
  const initialSettings = useInitialSettings();
  const action = useAction(draft.writer);
  const go = useGo();
  // Going back to the stored host keeps the stored credentials.
  const isMoved = !isSameOrigin(url, storedUrl);
  const credentials = isMoved ? asked : undefined;
  const urlEdit = { stored: openedUrl, written: url, removes: removesPassword };

  async function create(writer: Writer, typed: Fields): Promise<void> {
    const settings = await initialSettings(filter, typed.eventTypes);
    const { id } = await writer.send<Endpoint>('POST', path, { ...typed, settings });
    toast('Added the endpoint');
    go(href('endpoint', { id }));
  }

  async function change(writer: Writer, typed: Fields): Promise<void> {
    const now = await client.get<Endpoint>(path);
    if (credentials)
      checkAllAsked(credentials, await client.get<ResponseOf<'endpoint.get-headers'>>(`${path}/headers`));
    await draft.merge.save({ typed, stored: now, names: NAMES }, (changes) =>
      writer.send('PATCH', path, { ...changes, ...(credentials && credentialsPatch(credentials)) }).catch((error) => {
        // The credentials that a refusal asks for belong to the URL that is stored by now.
        setStoredUrl(now.url);
        throw error;
      }),
    );
    toast('Saved the endpoint');
    go(backTo);
  }

  async function save(writer: Writer): Promise<void> {
    const eventTypes = chosenEventTypes(choice);
    const typed = { url: urlToSave(urlEdit), description, eventTypes, throttleRate: readRate(rate) };
    try {
      await (stored ? change : create)(writer, typed);
    } catch (refusal) {
      if (!(refusal instanceof CallError)) throw refusal;
      draft.change({ asked: askedFor(refusal, stored?.oauth2 ?? null, asked) });
      setHasVariables(isStoppedByVariables(refusal));
      throw withoutRequests(refusal);
    }
  }

  return (
    <ActionForm
      class="card narrow"
      action={action}
      draft={draft}
      confirm={stored ? 'Save changes' : 'Add endpoint'}
      onSubmit={save}
      onCancel={() => go(backTo)}
    >
      {children}
      {(!stored || isHttp(initial.url)) && (
        <Input
          label="URL"
          name="url"
          subject="The URL"
          hint="We send a POST request here, and expect a 2xx status."
          inputMode="url"
          placeholder="https://example.com/webhooks"
          required
          value={url}
          onInput={(typed) => draft.change({ url: typed })}
        />
      )}
      {stored && isMoved && hasVariables && <VariablesNotice id={stored.id} />}
      <StoredPassword edit={urlEdit} onChange={(removes) => draft.change({ removesPassword: removes })} />
      {credentials && <CredentialFields value={credentials} onChange={(typed) => draft.change({ asked: typed })} />}
      <Input
        label="Description (optional)"
        name="description"
        value={description}
        onInput={(typed) => draft.change({ description: typed })}
      />
      <EventTypePicker choice={choice} onChange={(chosen) => draft.change({ choice: chosen })} />
      {!stored && <InitialFilterFields value={filter} onChange={(typed) => draft.change({ filter: typed })} />}
      {!isPolled(initial.url) && (
        <Input
          label="Rate limit (optional)"
          name="throttleRate"
          subject="The rate limit"
          hint="The most messages per second that it should get. The rest are queued."
          inputMode="numeric"
          placeholder={application.throttleRate ? `${application.throttleRate}, your account's default` : 'No limit'}
          value={rate}
          onInput={(typed) => draft.change({ rate: typed })}
        />
      )}
    </ActionForm>
  );
}
