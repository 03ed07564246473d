import type { EventType } from '../api/shapes';

const OTHER = 'Other';

/** The types that have every word of the search in their name, group or description. */
export function matching<Entry extends Pick<EventType, 'name' | 'groupName' | 'description'>>(
  entries: readonly Entry[],
  search: string,
): Entry[] {
  const words = search.toLowerCase().split(/\s+/);
  return entries.filter(({ name, groupName, description }) => {
    const text = `${name} ${groupName ?? ''} ${description}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** By the operator's group, or else by the first part of the name if another type shares it. */
export function grouped(catalogue: readonly EventType[]): [string, EventType[]][] {
  const stemOf = ({ name }: EventType): string => name.split('.')[0] as string;
  const stems = new Map<string, number>();
  for (const entry of catalogue) stems.set(stemOf(entry), (stems.get(stemOf(entry)) ?? 0) + 1);
  const groups = new Map<string, EventType[]>();
  for (const entry of catalogue) {
    const name = entry.groupName || (stems.get(stemOf(entry)) === 1 ? OTHER : stemOf(entry));
    groups.set(name, [...(groups.get(name) ?? []), entry]);
  }
  return [...groups].sort(([a], [b]) => Number(a === OTHER) - Number(b === OTHER) || a.localeCompare(b));
}
