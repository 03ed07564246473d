import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plain } from '../api/errors';
import type { Attempt } from '../api/shapes';
import { isHttp } from '../endpoints/kinds';
import { Badge } from '../ui/badge';
import { Time } from '../ui/format';
import { Icon } from '../ui/icon';
import { TextBlock } from '../ui/text-block';
import { failureWord } from './failure-words';

function headerLines(headers: Attempt['requestHeaders']): string[] {
  return Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
}

function outcome({ url, errorCode, responseStatusCode }: Attempt): string {
  if (errorCode) return failureWord(errorCode);
  return isHttp(url) ? `HTTP ${responseStatusCode}` : 'Accepted';
}

function responseTitle({ url, errorCode }: Attempt): string {
  if (errorCode) return errorCode === 'script' || !isHttp(url) ? 'What went wrong' : 'No response';
  return isHttp(url) ? 'Response' : 'Its ID in AWS';
}

function requestNotes({ url, request }: Attempt): string {
  if (request.bodyChanged === null) {
    const parts = isHttp(url) ? 'Its method, path and body are' : 'Its body is';
    const whether = request.sent ? '' : ', and so is whether it was sent';
    return `${parts} unknown${whether}: requests were not recorded at the time. The endpoint was at ${url}.`;
  }
  const body = request.bodyChanged ? 'The transformation changed the body.' : "The body was the message's payload.";
  if (request.url === url) return body;
  const changed = request.bodyChanged ? 'It also changed' : 'The transformation changed';
  return `${body} ${changed} the URL${request.url ? '' : ', which was erased with the response'}.`;
}

function Request({ attempt }: { attempt: Attempt }): VNode {
  const { url, request, requestHeaders } = attempt;
  if (request.sent === false) return <p class="hint">Nothing was sent.</p>;
  const start = [request.method, request.url].filter(Boolean).join(' ');
  const text = [start, ...headerLines(requestHeaders)].filter(Boolean).join('\n');
  return (
    <>
      <h3>Request</h3>
      {text && <TextBlock label="Request" text={text} />}
      <p class="hint">
        {requestNotes(attempt)} {text && `Signatures ${isHttp(url) ? 'and your own headers ' : ''}are masked.`}
      </p>
    </>
  );
}

function ResponseText({ attempt }: { attempt: Attempt }): VNode {
  const { response, responseStatusCode, errorCode } = attempt;
  if (response === 'EXPUNGED') return <p class="muted">The response was erased.</p>;
  if (response === '') return <p class="muted">HTTP {responseStatusCode}, with an empty body.</p>;
  return (
    <>
      <TextBlock
        label="Response"
        text={['oauth2', 'throttled', 'not_allowed'].includes(errorCode ?? '') ? plain(response) : response}
      />
      {attempt.responseTruncated && <p class="hint">Only the start of the response is kept.</p>}
    </>
  );
}

export function AttemptRow({ attempt, startsOpen }: { attempt: Attempt; startsOpen: boolean }): VNode {
  const { attemptNumber, responseDurationMs, statusText, triggerType } = attempt;
  const responseHeaders = headerLines(attempt.responseHeaders).join('\n');
  // A refresh must not collapse what the tenant is reading.
  const [open, setOpen] = useState(startsOpen);
  return (
    <details class="attempt" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="forward" />
        <span class="strong">Attempt {attemptNumber}</span>
        <Badge tone={statusText === 'success' ? 'good' : 'bad'}>{outcome(attempt)}</Badge>
        {triggerType === 1 && <span class="hint">Resent</span>}
        <span class="hint attempt-time">
          {responseDurationMs.toLocaleString()} ms · <Time at={attempt.timestamp} format="second" />
        </span>
      </summary>
      <div class="stack tight">
        <h3>{responseTitle(attempt)}</h3>
        {responseHeaders && <TextBlock label="Response headers" text={responseHeaders} />}
        <ResponseText attempt={attempt} />
        <Request attempt={attempt} />
      </div>
    </details>
  );
}
