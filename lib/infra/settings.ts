import { Duration, Token } from 'aws-cdk-lib';
import { SubnetType } from 'aws-cdk-lib/aws-ec2';
import { DEFAULT_SETTINGS, type Settings } from '../../lambdas/domain/settings';
import { DAY, SECOND } from '../../lambdas/domain/time';
import { signingProblem } from '../../lambdas/signatures';
import { isEssential, NAMESPACE_BYTES } from './monitoring/essential';
import type { Logo } from './portal-logo';
import type { WebhookSenderProps } from './props';
import { isResourceSetting } from './resources/rules';
import type { ServiceFunctionProps } from './service-function';
import {
  isSettingKey,
  likelySetting,
  RULES,
  SETTINGS_BYTES,
  SettingError,
  type SettingKey,
  unknownSetting,
} from './setting-rules';

/** The props that are a `Duration`, with the setting and the unit of each. */
const DURATIONS = {
  retryBase: ['retryBaseSeconds', SECOND],
  retryCap: ['retryCapSeconds', SECOND],
  retryWindow: ['retryWindowSeconds', SECOND],
  refusalGrace: ['refusalGraceSeconds', SECOND],
  warnAfter: ['warnAfterSeconds', SECOND],
  disableAfter: ['disableAfterSeconds', SECOND],
  requestTimeout: ['requestTimeoutSeconds', SECOND],
  retention: ['retentionDays', DAY],
} as const satisfies Partial<Record<keyof WebhookSenderProps, readonly [SettingKey, number]>>;

const PLAIN = [
  'retryOn',
  'maxAttempts',
  'circuitBreaker',
  'allowedNetworks',
  'allowHttp',
  'allowAwsDestinations',
  'deniedAwsAccounts',
  'validatePayloads',
  'allowTransformations',
  'svixHeaders',
  'signatureScheme',
  'signature',
  'senderEmail',
  'senderName',
  'replyToEmail',
  'portalUrl',
  'portalName',
  'portalAccent',
  'publicCatalog',
  'alertEmail',
] as const;

/** Skips tokens, such as a parameter or a VPC's CIDR, which have no value until the deploy. */
export function checked<Value>(key: SettingKey, value: Value): Value {
  if (value === undefined || [value].flat().some((part) => Token.isUnresolved(part))) return value;
  return RULES[key](value, key) as Value;
}

export function settingsFromProps(props: WebhookSenderProps, logo?: Logo): Settings {
  const settings: Record<string, unknown> = logo ? { portalLogoFile: logo.file } : {};
  for (const [prop, [key, unit]] of Object.entries(DURATIONS)) {
    const duration = props[prop as keyof typeof DURATIONS];
    if (duration === undefined) continue;
    if (typeof duration.toMilliseconds !== 'function' || duration.isUnresolved()) {
      throw new SettingError(`${prop} must be a Duration that is known at synth, such as Duration.seconds(30).`);
    }
    settings[key] = RULES[key](duration.toMilliseconds() / unit, prop);
  }
  for (const key of PLAIN) {
    if (props[key] !== undefined) settings[key] = checked(key, props[key]);
  }
  const complete = { ...DEFAULT_SETTINGS, ...settings };
  const { signatureScheme = 'standard', signature } = complete;
  if (Token.isUnresolved(signatureScheme) || Token.isUnresolved(JSON.stringify(signature))) {
    throw new SettingError('signatureScheme and signature must be known at synth.');
  }
  const mismatch = signingProblem({ signatureScheme, signature });
  if (mismatch) throw new SettingError(`${mismatch.path.join('.')} ${mismatch.problem}: see signatureScheme.`);
  // Lambda measures the variables as JSON, which escapes this JSON once more.
  if (
    Buffer.byteLength(JSON.stringify(JSON.stringify(complete))) >
    SETTINGS_BYTES - (isEssential(props) ? NAMESPACE_BYTES : 0)
  ) {
    const lists = [complete.deniedAwsAccounts ?? [], complete.allowedNetworks];
    if (signature && lists.every((list) => String(list).length < JSON.stringify(signature).length)) {
      throw new SettingError("signature is too long for a function's environment. Leave out its constant headers.");
    }
    if (String(complete.deniedAwsAccounts ?? '').length > String(complete.allowedNetworks).length) {
      throw new SettingError("deniedAwsAccounts is too long for a function's environment. Deny the rest in an SCP.");
    }
    throw new SettingError("allowedNetworks is too long for a function's environment. Merge it into fewer CIDRs.");
  }
  return complete;
}

export function networkFromProps({ vpc, vpcSubnets }: WebhookSenderProps): ServiceFunctionProps['network'] {
  if (vpcSubnets && !vpc) throw new SettingError('vpcSubnets needs vpc.');
  // The CDK's own default falls back to isolated subnets, from which nothing would ever be delivered.
  return vpc && { vpc, vpcSubnets: vpcSubnets ?? { subnetType: SubnetType.PRIVATE_WITH_EGRESS } };
}

export interface StackSettings {
  /**
   * The name of the stack. Another name deploys a second, separate copy.
   * @default 'WebhookSender'
   */
  readonly stackName?: string;
}

/** Reads the app's context. The CDK's own keys all contain a colon, a slash or a hyphen. */
export function propsFromContext(context: Record<string, unknown>): WebhookSenderProps & StackSettings {
  const props: Record<string, unknown> = {};
  for (const [key, given] of Object.entries(context)) {
    if (!isSettingKey(key)) {
      if (/^\w+$/.test(key) || likelySetting(key)) throw unknownSetting(key);
      continue;
    }
    // A resource becomes a prop only once a stack has imported it.
    if (given === undefined || given === null || isResourceSetting(key)) continue;
    const value = RULES[key](given, key);
    const [prop, duration] = Object.entries(DURATIONS).find(([, [setting]]) => setting === key) ?? [key];
    props[prop] = duration ? Duration.millis(Math.round(Number(value) * duration[1])) : value;
  }
  return props;
}
