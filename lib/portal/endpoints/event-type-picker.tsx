import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { fieldError } from '../api/errors';
import type { EventType } from '../api/shapes';
import { useCatalogue } from '../api/use-resource';
import { matching } from '../event-types/groups';
import { Badge } from '../ui/badge';
import { Checkbox, Input } from '../ui/fields';
import { Loaded } from '../ui/states';

export interface Choice {
  readonly all: boolean;
  /** The endpoint's saved types. They stay selectable even if the catalogue lacks them, so that no edit drops them. */
  readonly offered: readonly string[];
  readonly ticked: readonly string[];
  readonly typed: string;
}

export function initialChoice(eventTypes: readonly string[] | null): Choice {
  return { all: eventTypes === null, offered: eventTypes ?? [], ticked: eventTypes ?? [], typed: '' };
}

export function chosenEventTypes({ all, ticked, typed }: Choice): string[] | null {
  if (all) return null;
  const chosen = [...new Set([...ticked, ...typed.split(/[\s,;]+/).filter(Boolean)])];
  if (chosen.length === 0)
    throw fieldError('eventTypes', 'must not be empty. Select at least one, or choose all events');
  return chosen;
}

export function choiceText({ all, ticked, typed }: Choice): string {
  return all ? 'All events' : [...ticked, typed].filter(Boolean).join(', ');
}

interface PickerProps {
  readonly choice: Choice;
  readonly onChange: (choice: Choice) => void;
}

const FILTER_FROM_ENTRIES = 8;

function Checklist({ catalogue, choice, onChange }: PickerProps & { catalogue: readonly EventType[] }): VNode | null {
  const [filter, setFilter] = useState('');
  const unlisted = choice.offered.filter((name) => !catalogue.some((entry) => entry.name === name));
  const entries = [
    ...unlisted.map((name) => ({ name, description: '', deprecated: false, groupName: null })),
    ...catalogue,
  ];
  if (entries.length === 0) return null;
  const shown = matching(entries, filter);

  function toggle(name: string): void {
    const others = choice.ticked.filter((one) => one !== name);
    onChange({ ...choice, ticked: others.length < choice.ticked.length ? others : [...others, name] });
  }

  return (
    <div class="checklist">
      {entries.length >= FILTER_FROM_ENTRIES && (
        <div class="checklist-head inline">
          <input
            type="search"
            aria-label="Filter event types"
            placeholder="Filter event types"
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
            onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
          />
          <span class="hint nowrap">{choice.ticked.length} selected</span>
        </div>
      )}
      <div class="checklist-body">
        {shown.map(({ name, description, deprecated }) => (
          <Checkbox key={name} hint={description} checked={choice.ticked.includes(name)} onChange={() => toggle(name)}>
            <code>{name}</code> {deprecated && <Badge tone="warn">Deprecated</Badge>}
          </Checkbox>
        ))}
        {shown.length === 0 && <p class="choice muted">No event type matches.</p>}
      </div>
    </div>
  );
}

export function EventTypePicker(props: PickerProps): VNode {
  const { choice, onChange } = props;
  const catalogue = useCatalogue();
  const scope = (all: boolean, text: string): VNode => (
    <label class="choice">
      <input type="radio" name="scope" checked={choice.all === all} onChange={() => onChange({ ...choice, all })} />
      {text}
    </label>
  );
  return (
    <fieldset class="field">
      <legend>Events to receive</legend>
      {scope(true, 'All events, including future types')}
      {scope(false, 'Selected event types')}
      {!choice.all && (
        <div class="stack indented">
          <Loaded load={catalogue}>{(entries) => <Checklist {...props} catalogue={entries} />}</Loaded>
          <Input
            label="Other types or patterns"
            hint="Separate them with commas. order.* matches every type that starts with “order.”"
            name="eventTypes"
            subject="The list of event types"
            value={choice.typed}
            onInput={(typed) => onChange({ ...choice, typed })}
          />
        </div>
      )}
    </fieldset>
  );
}
