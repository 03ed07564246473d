import * as z from 'zod/mini';
import { externalIdOf, isDenied, type Sender } from '../../../domain/aws/access';
import { type Arn, formatArn, parseArn, partitionOf, partsOf } from '../../../domain/aws/arn';
import type { AwsTarget } from '../../../domain/endpoint/target';
import { readSender } from '../../../runtime/aws-sender';
import { conflict, invalid } from '../../http/errors';
import { described, text, unsupported } from '../../http/fields';
import type { Call } from '../../http/operation';
import { takeFromToken } from '../../http/token-limits';
import { validate } from '../../http/validation';
import type { DestinationCall, DestinationType } from './type';

/** Consoles and chats add white space and formatting characters to what is copied from them. */
export const pasted = text(2048).check(z.overwrite((written) => written.replace(/\p{Cf}/gu, '').trim()));

const USE_A_ROLE = 'give a roleArn, as the service delivers only by assuming a role';

export const awsFields = {
  roleArn: z.nullish(described(pasted, 'Required. The role that the service assumes to deliver.')),
  region: z.nullish(described(pasted, "If given, it must be the target's.")),
  externalId: z.nullish(described(pasted, 'The service chooses it. If given, it must be that one.')),
  accessKeyId: unsupported(USE_A_ROLE),
  secretAccessKey: unsupported(USE_A_ROLE),
  endpointUrl: unsupported("the service calls only AWS's own endpoints"),
};

type AwsConfig = z.output<z.ZodMiniObject<typeof awsFields>>;

/** How one kind of target is named. */
export interface AwsResource {
  readonly service: string;
  /** Of the last part of its ARN. None has a wildcard or a variable, as the ARN goes into a policy. */
  readonly name: RegExp;
  /** Worded to follow "must be". */
  readonly expected: string;
  /** Reads a spelling other than the ARN. */
  parse?(written: string, defaults: Partial<Arn>): Arn | undefined;
}

const ROLE = /^role\/(?:[\w+=,.@-]+\/)*[\w+=,.@-]{1,64}$/;
const at = (field: string): string[] => ['body', 'config', field];

export function senderOf({ store }: Call): Sender {
  const sender = readSender(store.settings);
  if (sender) return sender;
  throw conflict('Destinations in AWS are off until the operator sets allowAwsDestinations', 'aws_destinations_off');
}

export function resourceArn(resource: AwsResource, written: string, defaults: Partial<Arn> = {}): Arn | undefined {
  const arn = parseArn(written) ?? resource.parse?.(written, defaults);
  if (arn?.service !== resource.service || !resource.name.test(arn.resource)) return undefined;
  return partitionOf(arn.region)?.name === arn.partition ? arn : undefined;
}

function readRole(written: string | undefined): Arn {
  const role = parseArn(written ?? '');
  if (role?.service === 'iam' && role.region === '' && ROLE.test(role.resource)) return role;
  throw invalid(at('roleArn'), "must be a role's ARN, such as arn:aws:iam::111122223333:role/webhooks");
}

function checkAccount(call: Call, field: string, arn: string): void {
  const sender = senderOf(call);
  const { partition } = partsOf(sender.principal);
  if (partsOf(arn).partition !== partition) throw invalid(at(field), `must be in the partition ${partition}`);
  if (!isDenied(arn, sender, call.store.settings)) return;
  throw invalid(at(field), 'is in an AWS account that this service does not deliver to: use an account of your own');
}

function ownExternalId({ store, application }: DestinationCall): string | null {
  const sender = readSender(store.settings);
  return sender ? externalIdOf(sender, application.id) : null;
}

/** What the three types in AWS share. `field` is the one in `config` that names the target. */
export function awsType<Field extends string, Config extends AwsConfig & { [Name in Field]?: string | null }>(type: {
  readonly kind: AwsTarget['kind'];
  readonly field: Field;
  readonly config: z.ZodMiniType<Config>;
  readonly resource: AwsResource;
  readOwn?(config: Config, current?: AwsTarget): Partial<AwsTarget>;
  showOwn(target: AwsTarget): Record<string, string>;
}): DestinationType<AwsTarget> {
  const { kind, field, resource } = type;
  return {
    config: type.config,
    read(call, given, current) {
      const config = validate(type.config, given, ['body', 'config']);
      const role = readRole(config.roleArn ?? current?.roleArn);
      const region = config.region ?? (current && partsOf(current.arn).region);
      const arn = resourceArn(resource, config[field] ?? current?.arn ?? '', { ...role, region });
      if (!arn) throw invalid(at(field), `must be ${resource.expected}`);
      if ((config.region ?? arn.region) !== arn.region) {
        throw invalid(at('region'), `must be left out or be ${arn.region}, as in ${field}`);
      }
      if (config.externalId && config.externalId !== (ownExternalId(call) ?? config.externalId)) {
        throw invalid(at('externalId'), `is chosen by the service: leave it out, and trust ${ownExternalId(call)}`);
      }
      return { kind, arn: formatArn(arn), roleArn: formatArn(role), ...type.readOwn?.(config, current) };
    },

    async check(call, { arn, roleArn }) {
      checkAccount(call, 'roleArn', roleArn);
      checkAccount(call, field, arn);
      await takeFromToken(call, 'roleCheck');
      const { roleProblem } = await import('../on-demand/role-check');
      const problem = await roleProblem(senderOf(call), call.application.id, roleArn);
      if (problem) throw invalid(at('roleArn'), problem);
    },

    show: (call, target) => ({
      ...type.showOwn(target),
      region: partsOf(target.arn).region,
      roleArn: target.roleArn,
      externalId: ownExternalId(call),
    }),
  };
}
