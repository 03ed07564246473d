import type { VNode } from 'preact';
import { CallError, type Problem } from '../api/errors';
import type { OAuth2Client } from '../api/shapes';
import { Checkbox, Input } from '../ui/fields';
import { type OAuth2Draft, OAuth2Fields, oauth2Body, oauth2Draft } from './advanced/oauth2-fields';

/** What the tenant gives in place of the stored credentials, which do not move to a URL on another origin. */
export interface Credentials {
  readonly headers: Readonly<Record<string, string>>;
  /** Undefined if the endpoint has no client certificate. */
  readonly removeCertificate?: boolean;
  /** Undefined if the endpoint has no OAuth2. */
  readonly oauth2?: OAuth2Draft;
  readonly removeOAuth2?: boolean;
}

const isRequest = ({ type }: Problem): boolean => type === 'stored_credential';

/** The new fields ask for the credentials, so the refusal need not. */
export function withoutRequests({ message, status, code, problems }: CallError): CallError {
  return new CallError(
    message,
    status,
    code,
    problems.filter((problem) => !isRequest(problem)),
  );
}

/** A script's variables stay behind too, and the request that moves an endpoint cannot carry new ones. */
export function isStoppedByVariables(error: Error | undefined): boolean {
  const problems = error instanceof CallError ? error.problems : [];
  return problems.some((problem) => isRequest(problem) && ['variables', 'config'].includes(problem.path[0] as string));
}

/** Blank fields for the credentials that a refusal names, keeping what has been typed. */
export function askedFor(
  { problems }: CallError,
  stored: OAuth2Client | null,
  typed?: Credentials,
): Credentials | undefined {
  const named = problems
    .filter(isRequest)
    .map(({ path }) => path)
    .filter(([field]) => field !== 'variables');
  if (named.length === 0) return typed;
  const blank = named.flatMap(([field, name]) => (field === 'headers' ? [[name, '']] : []));
  const hasCertificate = named.some(([field]) => field === 'clientCertificate');
  const hasOAuth2 = named.some(([field]) => field === 'oauth2');
  return {
    ...typed,
    oauth2: typed?.oauth2 ?? (hasOAuth2 ? oauth2Draft(stored) : undefined),
    headers: { ...Object.fromEntries(blank), ...typed?.headers },
    removeCertificate: hasCertificate ? false : typed?.removeCertificate,
  };
}

/** A move replaces all the headers, so one that was added after the refusal is asked for in the same way. */
export function checkAllAsked({ headers }: Credentials, stored: { sensitive: readonly string[] }): void {
  const asked = Object.keys(headers).map((name) => name.toLowerCase());
  const added = stored.sensitive.filter((name) => !asked.includes(name));
  if (added.length === 0) return;
  const requests = added.map((name) => ({
    path: ['headers', name],
    subject: '',
    cause: '',
    type: 'stored_credential',
  }));
  const message = 'A header was added while you were editing. Enter its value too, or leave it empty to remove it.';
  throw new CallError(message, 422, 'validation', requests);
}

export function credentialsPatch({ headers, removeCertificate, oauth2, removeOAuth2 }: Credentials): object {
  return {
    headers: Object.fromEntries(Object.entries(headers).filter(([, value]) => value.trim() !== '')),
    clientCertificate: removeCertificate ? null : undefined,
    oauth2: removeOAuth2 ? null : oauth2 && oauth2Body(oauth2),
  };
}

interface CredentialFieldsProps {
  readonly value: Credentials;
  readonly onChange: (value: Credentials) => void;
}

export function CredentialFields({ value, onChange }: CredentialFieldsProps): VNode {
  const { headers, removeCertificate, oauth2, removeOAuth2 = false } = value;

  return (
    <fieldset class="field">
      <legend>Credentials for the new URL</legend>
      <div class="stack indented">
        {Object.entries(headers).map(([name, text]) => (
          <Input
            key={name}
            label={`Header ${name}`}
            hint="Enter its value again, or leave this empty to remove the header."
            name={`headers.${name}`}
            subject="The value"
            value={text}
            onInput={(typed) => onChange({ ...value, headers: { ...headers, [name]: typed } })}
          />
        ))}
        {oauth2 && (
          <Checkbox
            hint="Otherwise enter its client secret again. The new URL then gets its tokens."
            checked={removeOAuth2}
            onChange={(checked) => onChange({ ...value, removeOAuth2: checked })}
          >
            Remove OAuth2
          </Checkbox>
        )}
        {oauth2 && !removeOAuth2 && (
          <OAuth2Fields value={oauth2} onChange={(typed) => onChange({ ...value, oauth2: typed })} />
        )}
        {removeCertificate !== undefined && (
          <Checkbox
            hint="A private CA is removed with it. A new certificate can be set through the API."
            required
            checked={removeCertificate}
            onChange={(checked) => onChange({ ...value, removeCertificate: checked })}
          >
            Remove the client certificate
          </Checkbox>
        )}
      </div>
    </fieldset>
  );
}
