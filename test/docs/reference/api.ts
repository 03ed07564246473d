import { ACCESS } from '../../../lambdas/api/auth/access';
import { OPERATIONS } from '../../../lambdas/api/operations';
import { capitalized, code, described, table } from './markdown';

/** By the first part of an operation's id. One that is not listed gets a heading of its own. */
const SUBJECTS = {
  Messages: ['message'],
  Applications: ['application'],
  Endpoints: ['endpoint', 'transformation'],
  'Destinations and polling': ['destination', 'poller'],
  'Deliveries and attempts': ['delivery', 'attempt', 'dead-letter'],
  'Event types': ['event-type'],
  'API keys and tokens': ['api-key', 'auth'],
  'Pauses and withdrawals': ['pause', 'withdrawal'],
  'The service': ['task', 'statistics', 'audit', 'encryption', 'service'],
};

function subjectOf({ id }): string {
  const [prefix] = id.split('.');
  return Object.keys(SUBJECTS).find((subject) => SUBJECTS[subject].includes(prefix)) ?? capitalized(prefix);
}

function row({ id, method, path, summary, access }): string[] {
  const { scopes, capability, serviceWide } = ACCESS[access];
  const keys = scopes
    .filter((scope) => !scope.startsWith('portal'))
    .map((scope) => (scope === 'poll' ? 'polling' : scope));
  const token = scopes.includes('portal-read') ? 'any' : scopes.includes('portal') ? 'every capability' : '';
  return [
    code(`${method} ${path}`),
    described(summary, `The operation ${id}`, 'Give it a `summary`'),
    keys.join(', ') + (serviceWide ? ' †' : ''),
    capability ? code(capability) : token,
  ];
}

export function apiParts() {
  const subjects = new Set([...Object.keys(SUBJECTS), ...OPERATIONS.map(subjectOf)]);
  const sections = [...subjects].map((subject) => {
    const rows = OPERATIONS.filter((operation) => subjectOf(operation) === subject).map(row);
    return `### ${subject}\n\n${table(['Call', 'What it does', 'Keys', 'Token'], rows)}`;
  });
  return { operations: sections.join('\n\n') };
}
