import type { VNode } from 'preact';
import { plain } from '../../api/errors';
import type { Preview } from '../../api/shapes';
import { Notice } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';
import { isHttp } from '../kinds';

export function ScriptResult({ preview: { error, request }, address }: { preview: Preview; address: string }): VNode {
  if (error !== null) {
    return (
      <Notice tone="bad" title="The script fails">
        {plain(error)}
      </Notice>
    );
  }
  if (!request) return <Notice tone="warn">The script cancels this message, so it would be skipped.</Notice>;
  const { method, url, headers, payload } = request;
  const head = [`${method} ${url}`, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)];
  return (
    <div class="stack tight">
      <Notice tone="good">The script returns this. A variable that you have not entered here is given as ***.</Notice>
      {isHttp(address) && <TextBlock label="Resulting request" text={head.join('\n')} />}
      <TextBlock label="Resulting payload" text={payload} />
    </div>
  );
}
