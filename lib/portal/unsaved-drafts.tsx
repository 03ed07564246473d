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
        <strong>You have unsaved changes.</strong> Copy them before you leave this page, or paste a new link into this
        tab: their forms then still have them. Fields for secrets are left out here.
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
