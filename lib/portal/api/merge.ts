import { CallError, Question } from './errors';

const isSame = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);
/** The API trims most of what it stores. */
const trimmed = (value: unknown): unknown => (typeof value === 'string' ? value.trim() : value);
const isList = (value: unknown): value is unknown[] => Array.isArray(value);

/** The stored list, with what the tenant added and without what they removed. Nothing if that would lose all they kept. */
function mergedList(typed: unknown, stored: unknown, bases: readonly unknown[]): unknown[] | undefined {
  if (!isList(typed) || !isList(stored) || !bases.every(isList)) return undefined;
  const kept = stored.filter((item) => typed.includes(item) || !bases.some((base) => base.includes(item)));
  const added = typed.filter((item) => !bases.every((base) => base.includes(item)));
  const merged = [...new Set([...kept, ...added])];
  return merged.length > 0 || typed.length === 0 ? merged : undefined;
}

function asText(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'On' : 'Off';
  return (value && typeof value === 'object' ? Object.values(value).join(', ') : String(value ?? '')) || 'Not set';
}

interface Saving<Values> {
  readonly typed: Values;
  /** As read just now. */
  readonly stored: Values;
  /** What the tenant calls each field. */
  readonly names: Readonly<Record<keyof Values, string>>;
  /** The fields that are saved even if the tenant left them as they were. */
  readonly always?: readonly (keyof Values)[];
}

/** Lays what the tenant changed in a form over what is stored by now, so that a form opened earlier undoes nothing. */
export class Merge<Values extends object> {
  /** What the form opened with, and each try that may have been stored. A field that differs from any is edited. */
  private readonly bases: Partial<Values>[];
  /** Other people's values that the tenant has been asked about. */
  private readonly asked: Partial<Values> = {};
  /** What the form opened with may no longer be stored, through the tenant's own doing. */
  hasLostResponse = false;

  constructor(opened: Values) {
    this.bases = [opened];
  }

  /** For what the form has come to show since it opened, so that removing it is an edit too. */
  addBase(values: Partial<Values>): void {
    this.bases.push(values);
  }

  /** Gives `send` the fields to change. If someone else has changed one of them too, it asks first, once. */
  async save(saving: Saving<Values>, send: (changes: Partial<Values>) => Promise<unknown>): Promise<void> {
    const changes = this.changes(saving);
    try {
      await send(changes);
    } catch (error) {
      if (error instanceof CallError && error.isDoubtful) {
        this.addBase(saving.typed);
        this.hasLostResponse = true;
      }
      throw error;
    }
  }

  private changes({ typed, stored, names, always = [] }: Saving<Values>): Partial<Values> {
    const changes: Partial<Values> = {};
    const contested: (keyof Values)[] = [];
    for (const field of Object.keys(names) as (keyof Values)[]) {
      const bases = this.bases.filter((base) => field in base).map((base) => base[field]);
      if (!always.includes(field) && bases.every((base) => isSame(base, typed[field]))) continue;
      const list = mergedList(typed[field], stored[field], bases);
      changes[field] = (list ?? typed[field]) as Values[keyof Values];
      const isKnown = [...bases, typed[field], this.asked[field]].some((known) =>
        isSame(trimmed(known), trimmed(stored[field])),
      );
      if (!list && !isKnown) contested.push(field);
    }
    if (contested.length === 0) return changes;
    for (const field of contested) this.asked[field] = stored[field];
    const listed = new Intl.ListFormat('en').format(contested.map((field) => names[field]));
    // What was sent can be stored in another form, such as a URL with its password masked.
    const doubt = this.hasLostResponse ? 'Your own earlier try may be the cause.' : 'Nothing was saved.';
    throw new Question(
      `The ${listed} changed while you were editing`,
      `${doubt} Saving anyway replaces what is shown below.`,
      Object.fromEntries(contested.map((field) => [`The ${names[field]} now`, asText(stored[field])])),
    );
  }
}
