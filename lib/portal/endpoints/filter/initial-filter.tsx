import type { VNode } from 'preact';
import { Checkbox } from '../../ui/fields';
import { draftOf, type FilterDraft, FilterFields, filterOf, filterText } from './filter-fields';
import { useFilterCheck } from './use-filter-check';

/** A new endpoint's filter. One that was added afterwards would let every message through until then. */
export interface InitialFilter {
  readonly isOn: boolean;
  readonly draft: FilterDraft;
}

export const NO_FILTER: InitialFilter = { isOn: false, draft: draftOf(null) };

export function initialFilterText({ isOn, draft }: InitialFilter): string {
  return isOn ? filterText(draft) : '';
}

/** For the request that creates the endpoint. Throws an error for the tenant if the filter is wrong or doubtful. */
export function useInitialSettings(): (
  value: InitialFilter,
  eventTypes: readonly string[] | null,
) => Promise<object | undefined> {
  const check = useFilterCheck();
  return async ({ isOn, draft }, eventTypes) => {
    if (!isOn) return undefined;
    const filter = filterOf(draft);
    await check(filter, { eventTypes });
    return { filter };
  };
}

interface InitialFilterProps {
  readonly value: InitialFilter;
  readonly onChange: (value: InitialFilter) => void;
}

export function InitialFilterFields({ value: { isOn, draft }, onChange }: InitialFilterProps): VNode {
  return (
    <>
      <Checkbox checked={isOn} onChange={(checked) => onChange({ isOn: checked, draft })}>
        Filter by payload
      </Checkbox>
      {isOn && (
        <FilterFields name="settings.filter" draft={draft} onChange={(next) => onChange({ isOn, draft: next })} />
      )}
    </>
  );
}
