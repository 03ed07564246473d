import type { VNode } from 'preact';
import type { Client } from './api/client';
import { draftsOf } from './api/use-draft';
import { LabelledTexts } from './ui/labelled-texts';
import { Toasts } from './ui/toasts';

/** For a link that has expired. A new link may open in another tab, which does not have the drafts. */
export function UnsavedDrafts({ client }: { client: Client }): VNode | null {
  const drafts = draftsOf(client);
  if (drafts.length === 0) return null;
  return (
    <div class="unsaved stack">
      <p>
        <strong>You have unsaved changes.</strong> Open the new link in this tab and their forms still have them, or
        copy them from here. Secrets are not shown.
      </p>
      {drafts.map(({ key, title, texts }) => (
        <details key={key} class="card">
          <summary class="card-body strong">{title}</summary>
          <div class="card-foot stack">
            <LabelledTexts texts={texts} />
          </div>
        </details>
      ))}
      <Toasts />
    </div>
  );
}
