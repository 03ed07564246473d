export interface Member {
  readonly name: string;
  /** A property's type, or a method's parameters in brackets. */
  readonly type: string;
  readonly description?: string;
  readonly default?: string;
}

/** The source is formatted, so a member starts its line after two spaces, and a declaration ends with its line's `}`. */
const MEMBER = /^(?: {2}\/\*\*((?:(?!\*\/)[\s\S])*)\*\/\n)? {2}(?:readonly |get )?(\w+)(?:\??: ?(.*?);?$|(\(.*\)): )/gm;

/** The public members of an interface, a class or an object, with their doc comments. */
export function membersOf(source: string, name: string): Member[] {
  const [body] = new RegExp(`^export \\w+ ${name}\\b[\\s\\S]*?^}`, 'm').exec(source);
  return [...body.matchAll(MEMBER)].map(([, comment = '', name, type, parameters]) => {
    const [description, fallback] = comment
      .replace(/\s*\n\s*\*?\s*/g, ' ')
      .split('@default')
      .map((part) => part.trim());
    return { name, type: type ?? parameters, description: description || undefined, default: fallback };
  });
}

export function interfacesOf(source: string): { name: string; parents: string[] }[] {
  return [...source.matchAll(/^export interface (\w+)(?: extends ([\w, ]+))? \{/gm)].map(([, name, parents]) => ({
    name,
    parents: parents?.split(', ') ?? [],
  }));
}
