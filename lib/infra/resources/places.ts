import { Arn, ArnFormat } from 'aws-cdk-lib';
import { SettingError } from '../rule';
import type { ResourceSettings } from './settings';

type Named = [name: string, arn: string | undefined];

function checkSame(part: 'region' | 'account', named: Named[]): void {
  const [first, ...others] = named.flatMap(([name, arn]) =>
    arn?.startsWith('arn:') ? [{ name, place: Arn.split(arn, ArnFormat.NO_RESOURCE_NAME)[part] }] : [],
  );
  const other = others.find(({ place }) => place !== first?.place);
  if (!first || !other) return;
  throw new SettingError(
    `${first.name} is in ${first.place} and ${other.name} is in ${other.place}, but both must be in the stack's ${part}.`,
  );
}

/**
 * The stack's own region and account are not known until the deploy, so the ARNs can only be compared with each other.
 * The template refers to a role and a bus by name, and would use a namesake of one that is elsewhere.
 */
export function checkPlaces({ kmsKey, publishingRoles = [], sources = {} }: ResourceSettings): void {
  const origins = (...kinds: ('queue' | 'topic' | 'table' | 'bus')[]): Named[] =>
    Object.entries(sources).flatMap(([id, source]) =>
      kinds.map((kind): Named => [`sources.${id}.${kind}`, source[kind]]),
    );
  checkSame('region', [['kmsKey', kmsKey], ...origins('queue', 'topic', 'table', 'bus')]);
  checkSame('account', [...publishingRoles.map((arn): Named => [`the role ${arn}`, arn]), ...origins('bus')]);
}
