/** A payload or a filter is never parsed: that would round big numbers, reorder keys and undo escapes. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s"{}[\],:]+/g;

/** Deeper levels are indented no further, or a megabyte of nesting could grow to hundreds. */
const MAX_INDENT = 16;

const opens = (token: string): boolean => token === '{' || token === '[';
const closes = (token: string): boolean => token === '}' || token === ']';

/** The text of an object's member, such as a message's `payload`. White space around it is part of a raw payload. */
export function memberText(json: string, name: string): string {
  let depth = 0;
  let start: number | undefined;
  let previous = '';
  for (const { 0: token, index } of json.matchAll(TOKEN)) {
    if (depth === 1 && start !== undefined && (token === ',' || closes(token))) return json.slice(start, index);
    if (depth === 1 && token === ':' && previous === `"${name}"`) start = index + 1;
    if (opens(token)) depth++;
    if (closes(token)) depth--;
    previous = token;
  }
  throw new Error(`The response has no ${name}.`);
}

/** Changes nothing but the white space between tokens. */
export function indented(json: string): string {
  let depth = 0;
  let previous = '';
  let text = '';
  for (const [token] of json.matchAll(TOKEN)) {
    if (closes(token)) depth--;
    const startsLine = previous === ',' || opens(previous) !== closes(token);
    if (startsLine) text += `\n${'  '.repeat(Math.min(depth, MAX_INDENT))}`;
    text += token === ':' ? ': ' : token;
    if (opens(token)) depth++;
    previous = token;
  }
  return text;
}

/** JSON that the tenant typed or pasted, without a byte order mark. `subject` starts the error's sentence. */
export function checkedJson(written: string, subject: string): string {
  const text = written.trim();
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`${subject} is not valid JSON: ${(error as Error).message}.`);
  }
  return text;
}
