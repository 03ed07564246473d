/** The audit log has the API's names and JSON. A tenant knows the portal's words. */

/** Those that do not follow from the field's own name. */
const NAMES = new Map([
  ['url', 'URL'],
  ['urlCredentials', 'User name and password'],
  ['uid', 'Your ID'],
  ['secret', 'Signing secret'],
  ['headers', 'Custom headers'],
  ['oauth2', 'OAuth2'],
  ['arn', 'Target ARN'],
  ['roleArn', 'Role ARN'],
  ['throttleRate', 'Rate limit (requests a second)'],
  ['timeoutSeconds', 'Timeout (seconds)'],
  ['retryWindowSeconds', 'Retry window (seconds)'],
  ['retryOn', 'Failures that are retried'],
  ['signature', 'Signature format'],
  ['alsoSignStandard', 'Standard Webhooks signature'],
  ['ordered', 'Ordered delivery'],
  ['orderBy', 'Ordering key'],
  ['onGiveUp', 'After a message is given up'],
]);

const LISTS = ['eventTypes', 'channels'];
const SWITCHES = ['ordered', 'alsoSignStandard', 'svixHeaders'];
const INHERITED = ['throttleRate', 'timeoutSeconds', 'retryWindowSeconds', 'retryOn', 'svixHeaders', 'onGiveUp'];

export function fieldName(field: string): string {
  if (field.startsWith('metadata.')) return `Metadata “${field.slice('metadata.'.length)}”`;
  const words = field.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return NAMES.get(field) ?? words.charAt(0).toUpperCase() + words.slice(1);
}

/** What a field means while it is not set. */
export function unsetWord(field: string): string {
  if (LISTS.includes(field)) return 'all';
  return INHERITED.includes(field) ? 'the default' : 'nothing';
}

export function valueWords(field: string, text: string): string {
  // A long list is cut, and so cannot be parsed. No name has any of these characters.
  if (LISTS.includes(field)) return text.replace(/["[\]]/g, '').replaceAll(',', ', ');
  if (SWITCHES.includes(field)) return text === 'true' ? 'on' : 'off';
  return field === 'status' ? text.replace(' (owner)', '').replace('(gone)', '(HTTP 410)') : text;
}
