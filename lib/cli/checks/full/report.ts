import type { Settings } from '../../../../lambdas/domain/settings';
import { VERSION } from '../../../../lambdas/domain/version';
import { facts } from '../../shell/format';
import type { Examination } from '../basic';
import { type Result, resultLines } from '../check';

/** In this order, because an ARN or a URL can hold any of the later ones. */
const PRIVATE: readonly (readonly [RegExp, string])[] = [
  [/\barn:[\w-]+:[^\s"']*[^\s"'.,;)]/g, '<arn>'],
  [/\bhttps?:\/\/\S*[^\s"'.,;)]/gi, '<url>'],
  [/[\w.!#$%&'*+/=?^`{|}~-]+@[a-z\d-]+(\.[a-z\d-]+)+/gi, '<email>'],
  [/\b(AKIA|ASIA|AROA|AIDA)[A-Z\d]{12,}|(?<=\bBearer )\S+|[\w+/=-]{40,}/g, '<key>'],
  [/\b\d{12}\b/g, '<account>'],
  [/\b\d{1,3}(\.\d{1,3}){3}\b|\b[\da-f]{1,4}(:[\da-f]{0,4}){3,7}|\b[\da-f]{1,4}::[\da-f:]*/gi, '<ip>'],
  [/(?<![\w./-])([\w-]+\.)+[a-z][a-z\d-]+(?![\w-])/g, '<host>'],
];

/** An error of AWS or of the network can quote any of these. */
export function redact(text: string): string {
  return PRIVATE.reduce((sofar, [pattern, mask]) => sofar.replace(pattern, mask), text);
}

/** Numbers, switches and `retryOn` identify nobody. Of any other setting, the report says only that it is set. */
function publicSettings(settings: Settings): Record<string, unknown> {
  const entries = Object.entries(settings).filter(([, value]) => !Array.isArray(value) || value.length > 0);
  const isPublic = (name: string, value: unknown): boolean =>
    name === 'retryOn' || typeof value === 'number' || typeof value === 'boolean';
  return Object.fromEntries(entries.map(([name, value]) => [name, isPublic(name, value) ? value : 'set']));
}

export function printReport({ terminal, deployment, settings }: Examination, results: Result[]): void {
  const { stack } = deployment;
  const about = {
    version: VERSION,
    node: process.versions.node,
    region: stack?.emulatorUrl ? 'dev' : (stack?.aws.region ?? null),
    settings: publicSettings(settings),
  };
  const checks = results.map(({ check, result, detail, publicDetail = detail, fix }) => {
    return { check, result, detail: redact(publicDetail), fix: fix && redact(fix) };
  });
  terminal.note('', 'The report has no keys, account ids, addresses or tenants, so it can go into a bug report.', '');
  const listed = Object.entries(about.settings).map((entry) => entry.join('='));
  terminal.result({ ...about, checks }, () => [
    ...facts({ ...about, settings: listed.join(' ') }),
    '',
    ...resultLines(checks),
  ]);
}
