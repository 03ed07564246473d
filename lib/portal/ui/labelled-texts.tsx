import type { VNode } from 'preact';
import { CopyButton } from './button';
import { TextBlock } from './text-block';

/** Texts to read or to copy, by their labels. Those that are empty are left out. */
export function LabelledTexts({ texts }: { texts: Readonly<Record<string, string | undefined>> }): VNode {
  return (
    <>
      {Object.entries(texts).map(
        ([label, text]) =>
          text && (
            <div key={label} class="stack tight">
              <div class="inline">
                <span class="grow strong">{label}</span>
                <CopyButton text={text} what="text" />
              </div>
              <TextBlock label={label} text={text} />
            </div>
          ),
      )}
    </>
  );
}
