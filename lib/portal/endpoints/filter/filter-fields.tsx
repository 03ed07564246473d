import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { RawJson } from '../../../../lambdas/api/http/raw-json';
import { checkedJson, indented } from '../../messages/json-text';
import { Segments } from '../../ui/button';
import { Input } from '../../ui/fields';
import { Notice } from '../../ui/states';
import { RowFields } from './row-fields';
import { BLANK_ROW, inWords, patternOf, type Row, rowsOf } from './rows';

const VIEWS = ['Rows', 'JSON'] as const;

/** Rows, or the text of the JSON. */
export type FilterDraft = readonly Row[] | string;

function jsonOf(draft: FilterDraft): string {
  if (typeof draft !== 'string') return patternOf(draft);
  return draft.trim() && checkedJson(draft, 'The filter');
}

function asRows(json: string | null): readonly Row[] | undefined {
  return json ? rowsOf(json) : [BLANK_ROW];
}

export function draftOf(json: string | null): FilterDraft {
  return asRows(json) ?? indented(json as string);
}

export function filterOf(draft: FilterDraft): RawJson {
  const json = jsonOf(draft);
  if (!json.startsWith('{')) throw new Error('The filter must name at least one field.');
  return new RawJson(json);
}

/** It works on a draft with mistakes too. */
export function filterText(draft: FilterDraft): string {
  return typeof draft === 'string' ? draft : draft.map(inWords).join('\n');
}

interface FilterFieldsProps {
  /** The filter's field in the request. */
  readonly name: string;
  readonly draft: FilterDraft;
  readonly onChange: (draft: FilterDraft) => void;
}

export function FilterFields({ name, draft, onChange }: FilterFieldsProps): VNode {
  const [obstacle, setObstacle] = useState<string>();
  const view = typeof draft === 'string' ? 'JSON' : 'Rows';

  function edit(next: FilterDraft): void {
    onChange(next);
    setObstacle(undefined);
  }

  function show(chosen: string): void {
    if (chosen === view) return;
    try {
      const next = chosen === 'JSON' ? indented(jsonOf(draft)) : asRows(jsonOf(draft));
      if (next === undefined) setObstacle('Rows cannot express this filter, so it stays as JSON.');
      else edit(next);
    } catch (error) {
      setObstacle((error as Error).message);
    }
  }

  return (
    <>
      <div class="inline">
        <p class="grow muted">The endpoint gets only messages whose payload matches.</p>
        <Segments label="Edit as" names={VIEWS} chosen={view} onChoose={show} />
      </div>
      {obstacle && <Notice tone="warn">{obstacle}</Notice>}
      {typeof draft === 'string' ? (
        <Input
          label="Event pattern"
          name={name}
          hint="An Amazon EventBridge event pattern, in the shape of the payload itself. To “exists”, an object is no value: name a field inside it."
          placeholder='{"amount": [{"numeric": [">", 1000]}]}'
          rows={12}
          value={draft}
          onInput={edit}
        />
      ) : (
        <RowFields rows={draft} onChange={edit} />
      )}
    </>
  );
}
