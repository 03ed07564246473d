import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { RawJson } from '../../../lambdas/api/http/raw-json';
import type { Message, Page, Preview } from '../api/shapes';
import { useAction } from '../api/use-action';
import { PAGE_ITEMS } from '../api/use-pages';
import { useResource } from '../api/use-resource';
import { checkedJson, memberText } from '../messages/json-text';
import { useSession } from '../session';
import { Input, Select } from '../ui/fields';
import { ActionForm } from '../ui/form';
import { formatTime } from '../ui/format';

function readPreview(text: string): Preview {
  const { request, ...rest } = JSON.parse(text);
  return { ...rest, request: request && { ...request, payload: memberText(memberText(text, 'request'), 'payload') } };
}

function samplePayload(written: string): RawJson {
  const json = checkedJson(written, 'The sample payload');
  if (!/^[{[]/.test(json)) throw new Error('The sample payload must be a JSON object or array.');
  return new RawJson(json);
}

function optionOf({ id, eventType, eventId, timestamp }: Message): [string, string] {
  return [id, `${eventType} · ${formatTime(timestamp, 'second')} · ${eventId ?? id}`];
}

/** By endpoint. A sample is never saved, so it outlives its form without being a draft that the browser asks about. */
const samples = new Map<string, string>();

interface PreviewFormProps {
  readonly path: string;
  /** What is being edited. A result is shown only while it stays the same. */
  readonly draft: unknown;
  /** The draft as fields of the request. */
  readonly fields: () => object;
  readonly asksEventType?: boolean;
  readonly children: (preview: Preview) => VNode;
}

export function PreviewForm({ path, draft, fields, asksEventType, children }: PreviewFormProps): VNode {
  const { client, app } = useSession();
  const recent = useResource<Page<Message>>(`${app}/msg?limit=${PAGE_ITEMS}&with_content=false`).value?.data ?? [];
  const [msgId, setMsgId] = useState('');
  const [sample, setSample] = useState(samples.get(path) ?? '');
  samples.set(path, sample);
  const [eventType, setEventType] = useState('');
  const [result, setResult] = useState<{ inputs: string; preview?: Preview }>();
  const action = useAction();
  const inputs = JSON.stringify([draft, msgId, sample, eventType]);
  const isCurrent = result?.inputs === inputs;

  // It changes nothing, so it needs no writer and no idempotency record.
  async function run(): Promise<void> {
    setResult({ inputs });
    const message = msgId ? { msgId } : { payload: samplePayload(sample), eventType: eventType.trim() || undefined };
    const text = await client.exchange({ method: 'POST', path: `${path}/preview`, body: { ...fields(), ...message } });
    setResult({ inputs, preview: readPreview(text) });
  }

  return (
    <ActionForm
      class="card"
      action={isCurrent ? action : { ...action, error: undefined }}
      confirm="Preview"
      secondary
      onSubmit={run}
    >
      <div>
        <h2>Preview</h2>
        <p class="muted">Tries what is written above. Nothing is saved or sent.</p>
      </div>
      <Select
        label="Try it on"
        options={[['', 'A sample'], ...recent.map(optionOf)]}
        value={msgId}
        onChange={setMsgId}
      />
      {!msgId && asksEventType && (
        <Input
          label="Event type (optional)"
          name="eventType"
          placeholder="preview"
          value={eventType}
          onInput={setEventType}
        />
      )}
      {!msgId && (
        <Input
          label="Sample payload"
          name="payload"
          placeholder='{"amount": 1200}'
          rows={4}
          required
          value={sample}
          onInput={setSample}
        />
      )}
      {isCurrent && result.preview && children(result.preview)}
    </ActionForm>
  );
}
