import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { LIMITS } from '../../lambdas/domain/limits';
import { CallError, describeProblems } from './api/errors';
import type { ApplicationSettings } from './api/shapes';
import { useAction } from './api/use-action';
import { useDraft } from './api/use-draft';
import { REFRESH } from './api/use-load';
import { useResource } from './api/use-resource';
import type { Writer } from './api/writer';
import { useSession } from './session';
import { Button } from './ui/button';
import { Field } from './ui/fields';
import { Form } from './ui/form';
import { Icon } from './ui/icon';
import { Card, PageHead } from './ui/layout';
import { Empty, Failure, Loaded } from './ui/states';
import { toast } from './ui/toasts';

/** People paste lists, and addresses with a name around them. */
function addressesIn(written: string): string[] {
  const bare = written.replace(/(?:"[^"]*"|[^,;<>@])*<([^<>]*)>/g, ' $1 ');
  return bare.split(/[\s,;]+/).filter(Boolean);
}

function Contacts({ addresses }: { addresses: readonly string[] }): VNode {
  const { app, may } = useSession();
  const path = `${app}/settings/notification-emails`;
  const draft = useDraft({
    key: path,
    title: 'Notifications',
    initial: { written: '' },
    texts: (value) => ({ 'Email address': value.written }),
  });
  const { written } = draft.value;
  const input = useRef<HTMLInputElement>(null);
  const [adding, removing] = [useAction(), useAction()];
  const problems = adding.error instanceof CallError ? adding.error.problems : [];

  async function add(writer: Writer): Promise<void> {
    const added = addressesIn(written);
    if (added.length === 0) throw new Error('Enter an email address.');
    await writer.send('PATCH', path, { add: added });
    // The field stays open for the next address, so what has been typed since is kept.
    const now = input.current?.value ?? written;
    draft.change({ written: now.startsWith(written) ? now.slice(written.length).replace(/^[\s,;]+/, '') : now });
    toast(`Added ${added.join(', ')}`);
  }

  async function remove(writer: Writer, address: string): Promise<void> {
    await writer.send('PATCH', path, { remove: [address] });
    input.current?.focus();
    toast(`Removed ${address}`);
  }

  return (
    <>
      {addresses.length === 0 && (
        <Empty
          icon="email"
          title="Nobody is notified yet"
          text="Without an address here, an outage can go unnoticed."
        />
      )}
      <ul class="rows">
        {addresses.map((address) => (
          <li key={address} class="row">
            <Icon name="email" />
            <span class="grow">{address}</span>
            {may.configure && (
              <Button
                small
                label={`Remove ${address}`}
                onClick={removing.busy ? undefined : () => removing.run((writer) => remove(writer, address))}
              >
                Remove
              </Button>
            )}
          </li>
        ))}
      </ul>
      <Failure error={removing.error} />
      {may.configure && (
        <Form class="card-foot" onSubmit={() => adding.run(add)}>
          <Field
            label="Email address"
            hint={`Up to ${LIMITS.notificationEmails} addresses. A shared inbox works best.`}
            error={problems.length > 0 ? describeProblems(problems, 'The list') : adding.error?.message}
          >
            {(control) => (
              <div class="inline">
                <input
                  {...control}
                  ref={input}
                  inputMode="email"
                  autocomplete="email"
                  autocapitalize="none"
                  placeholder="ops@example.com"
                  value={written}
                  onInput={(event) => draft.change({ written: event.currentTarget.value })}
                />
                <Button kind="primary" submit busy={adding.busy}>
                  Add address
                </Button>
              </div>
            )}
          </Field>
        </Form>
      )}
    </>
  );
}

export function NotificationsPage(): VNode {
  const settings = useResource<ApplicationSettings>(`${useSession().app}/settings`, () => REFRESH.slowMs);
  return (
    <>
      <PageHead title="Notifications" text="Who gets an email when an endpoint fails." />
      <div class="columns">
        <Card title="Recipients" flush>
          <Loaded load={settings}>{({ notificationEmails }) => <Contacts addresses={notificationEmails} />}</Loaded>
        </Card>
        <Card title="When emails are sent">
          <dl class="facts">
            <dt>An endpoint keeps failing</dt>
            <dd>Once, while there is still time to fix it.</dd>
            <dt>An endpoint was disabled</dt>
            <dd>Once, with how to get what it missed.</dd>
            <dt>A delivery was given up</dt>
            <dd>After a few minutes, together with any others. Then at most once an hour for each endpoint.</dd>
            <dt>An ordered endpoint is stuck</dt>
            <dd>Unless another email says so, and then as reminders.</dd>
            <dt>An endpoint works again</dt>
            <dd>Once, if we had warned that it keeps failing.</dd>
            <dt>The hourly limit</dt>
            <dd>
              We send at most {LIMITS.emailsPerHour} emails an hour about your endpoints, and each recipient's copy
              counts. What does not fit comes in one summary, up to an hour later.
            </dd>
          </dl>
        </Card>
      </div>
    </>
  );
}
