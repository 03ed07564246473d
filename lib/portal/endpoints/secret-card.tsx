import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { SignatureDescription } from '../../../lambdas/signatures/description';
import { NAMED_DESCRIPTIONS } from '../../../lambdas/signatures/named';
import type { EndpointSettings, ResponseOf, Secret, SecretInUse } from '../api/shapes';
import { useAction } from '../api/use-action';
import { REFRESH } from '../api/use-load';
import { useResource } from '../api/use-resource';
import type { Writer } from '../api/writer';
import { useSession } from '../session';
import { Button, CopyButton } from '../ui/button';
import { Time } from '../ui/format';
import { Card } from '../ui/layout';
import { Failure, Notice } from '../ui/states';
import { toast } from '../ui/toasts';
import { isAws, isPolled } from './kinds';
import { oldName, RotateDialog } from './rotate-dialog';
import { SignatureSteps } from './signature-format';

function descriptionOf({ signatureScheme, signature }: EndpointSettings): SignatureDescription | undefined {
  return signature ?? NAMED_DESCRIPTIONS[signatureScheme as keyof typeof NAMED_DESCRIPTIONS];
}

function whatToVerify(settings: EndpointSettings): string {
  const headers = Object.entries(descriptionOf(settings)?.headers ?? {});
  const [header] = headers.find(([, value]) => value.includes('{signature}')) ?? [];
  if (header) return `Verify the ${header} header of each request with this secret.`;
  return settings.signatureScheme === 'ed25519'
    ? 'Verify the Ed25519 signature of each request with this public key.'
    : 'Verify each request with this secret and a Standard Webhooks library.';
}

function howToVerify(settings: EndpointSettings, address: string): string {
  if (isPolled(address))
    return 'It signs what the listen command forwards to your own machine. Polling does not need it.';
  const inAws =
    'The headers arrive as message attributes, or in an event as detail.headers. Allow for the time that a message waits.';
  return isAws(address) ? `${whatToVerify(settings)} ${inAws}` : whatToVerify(settings);
}

function SecretText({ text }: { text?: string }): VNode {
  return (
    <code class="secret" aria-hidden={!text}>
      {text ?? '•'.repeat(24)}
    </code>
  );
}

function OlderSecrets({ what, older }: { what: string; older: readonly SecretInUse[] }): VNode {
  return (
    <ul class="notes hint" aria-label={`Old ${what}s`}>
      {older.map((one) => (
        <li key={one.ending + one.expiresAt}>
          {oldName(what, one)} {one.signs ? 'still signs requests' : 'signs after the one below'}, until{' '}
          <Time at={one.expiresAt as string} />.
        </li>
      ))}
    </ul>
  );
}

interface SecretCardProps {
  readonly path: string;
  readonly settings: EndpointSettings;
  readonly address: string;
}

export function SecretCard({ path, settings, address }: SecretCardProps): VNode {
  const { client, may } = useSession();
  const rotation = useResource<ResponseOf<'endpoint.get-secret-rotation'>>(
    `${path}/secret/rotation`,
    () => REFRESH.usualMs,
  );
  const [newest, ...older] = rotation.value?.secrets ?? [];
  const [secret, setSecret] = useState<Secret>();
  const [isRotating, setIsRotating] = useState(false);
  const action = useAction();
  const description = descriptionOf(settings);
  const what = settings.signatureScheme === 'ed25519' ? 'key' : 'secret';

  async function reveal(): Promise<void> {
    setSecret(undefined);
    setSecret(await client.get<Secret>(`${path}/secret`));
  }

  async function rotate(writer: Writer, gracePeriodSeconds: number): Promise<void> {
    // If the response is lost, the secret on the page may no longer work.
    setSecret(undefined);
    await writer.send('POST', `${path}/secret/rotate`, { gracePeriodSeconds });
    toast(`Rotated the ${what}`);
    // Apart from the dialog, where a failure to read the secret would invite a second rotation.
    void action.run(reveal);
  }

  // Someone else has rotated it. The secret itself is not polled, because each read of it is audited.
  useEffect(() => {
    if (secret && newest && !secret.key.endsWith(newest.ending)) void action.run(reveal);
  }, [newest?.ending]);

  return (
    <Card title={`Signing ${what}`}>
      <div class="stack tight">
        <p class="muted">{howToVerify(settings, address)}</p>
        <SecretText text={secret?.key} />
        {description && (
          <details>
            <summary>How to verify</summary>
            <SignatureSteps description={description} />
          </details>
        )}
        {newest?.signs === false && (
          <Notice tone="warn" title="This secret signs nothing yet">
            It takes over on <Time at={older[0]?.expiresAt as string} />. Until then, let your server accept the old one
            too.
          </Notice>
        )}
        {older.length > 0 && <OlderSecrets what={what} older={older} />}
        <Failure error={action.error ?? rotation.error} />
        <div class="inline wrap">
          <Button small busy={action.busy} onClick={() => (secret ? setSecret(undefined) : action.run(reveal))}>
            {secret ? 'Hide' : 'Reveal'}
          </Button>
          {may.rotateSecret && (
            <Button small onClick={() => setIsRotating(true)}>
              Rotate
            </Button>
          )}
          {secret && <CopyButton text={secret.key} what={what} />}
        </div>
        {settings.alsoSignStandard && (
          <>
            <p class="muted">Or verify each request with a Standard Webhooks library, and this form of the secret.</p>
            <SecretText text={secret?.standardKey} />
            {secret?.standardKey && (
              <div>
                <CopyButton text={secret.standardKey} what="Standard Webhooks secret" />
              </div>
            )}
          </>
        )}
      </div>
      {isRotating && (
        <RotateDialog
          what={what}
          signsOnce={description !== undefined && !description.separator}
          older={older}
          onRotate={rotate}
          onClose={() => setIsRotating(false)}
        />
      )}
    </Card>
  );
}
