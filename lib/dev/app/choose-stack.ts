import { join, resolve } from 'node:path';
import { withoutDeployOnly } from '../../infra/dev-request';
import { DEFAULT_STACK_NAME } from '../../infra/output-names';
import { isResourceSetting } from '../../infra/resources/rules';
import { isSettingKey, likelySetting, RULES, SettingError } from '../../infra/setting-rules';
import { devContext, parseFlag, readCdkJson } from '../context';
import { DEV_DEFAULTS } from '../defaults';
import { requireCdk } from '../require-cdk';
import type { Synthesized } from '../template';
import { AppError } from './app-error';
import { Extraction } from './extract';
import { runApp } from './run-app';
import { chooseSender, type Sender, sendersIn } from './sender';

export interface Choice {
  readonly cwd: string;
  /** The command of the CDK app, or false for none. By default, that of cdk.json. */
  readonly app?: string | false;
  readonly construct?: string;
  /** Each as `key=value`. */
  readonly context: string[];
}

type Say = (...lines: string[]) => void;

const onlySettings = (context: object): Record<string, unknown> =>
  withoutDeployOnly(
    Object.fromEntries(Object.entries(context).filter(([key]) => isSettingKey(key) && !isResourceSetting(key))),
  );

async function defaultStack({ cwd, context }: Choice): Promise<Synthesized> {
  const settings = devContext(context, join(cwd, 'cdk.json'));
  requireCdk('dev');
  return (await import('../synth')).synthesize(settings);
}

/** Nothing in this package's own folder, whose app is the default stack. That is quicker to make in this process. */
function commandOf({ cwd, app }: Choice, packageRoot: string): string | undefined {
  if (app === false || (app === undefined && resolve(cwd) === packageRoot)) return undefined;
  const { app: saved, build } = readCdkJson(join(cwd, 'cdk.json'));
  const command: string | undefined = (app ?? saved)?.trim();
  if (!command) return undefined;
  // As with the CDK's CLI, a script needs no `node` before it, and `build` runs first.
  return [build, /^\S+\.[cm]?js$/.test(command) ? `node ${command}` : command].filter(Boolean).join(' && ');
}

function describe({ path, ignored, unknown }: Sender, saved: object, flags: Record<string, string>): string[] {
  const list = (label: string, names: string[]): string[] =>
    names.length > 0 ? [`${label}: ${names.join(', ')}.`] : [];
  const others = Object.keys(flags).filter((key) => !(key in onlySettings(flags)));
  const typo = (key: string): string | undefined => (isSettingKey(key) ? undefined : likelySetting(key));
  const isLoopbackChanged = ['allowHttp', 'allowedNetworks'].some((key) => key in flags || key in saved);
  return [
    `Running ${path}, with its props and sources. Nothing else of the app runs.`,
    ...(isLoopbackChanged ? [] : ['Unlike a deployment, it allows HTTP and endpoints on loopback.']),
    ...list('Ignored here', ignored),
    ...list('Ignored, as they have no value until the deploy (set them with -c)', unknown),
    ...list('Set by -c', Object.keys(onlySettings(flags))),
    ...list('Set by cdk.json, where no prop is (a deploy does not do this)', Object.keys(saved)),
    ...list(
      'Passed to the app as context',
      others.map((key) => (typo(key) ? `${key} (did you mean ${typo(key)}?)` : key)),
    ),
  ];
}

function ownStack(command: string, { cwd, construct, context }: Choice, say: Say): Synthesized | undefined {
  const flags = Object.fromEntries(context.map(parseFlag));
  const overrides = onlySettings(flags);
  // An app that keeps a web ACL's ARN there passes it as a prop, and perhaps to something else.
  const { webAclArn: _, ...saved } = onlySettings(readCdkJson(join(cwd, 'cdk.json')).context ?? {});
  // A mistake in a flag is not the app's failure.
  for (const [key, value] of Object.entries(overrides)) if (isSettingKey(key)) RULES[key](value, key);
  const stackName = RULES.stackName(overrides.stackName ?? saved.stackName ?? DEFAULT_STACK_NAME, 'stackName');

  say(`Synthesizing the CDK app: ${command}`);
  const stacks = runApp(command, cwd, flags, { defaults: { ...DEV_DEFAULTS, ...saved }, overrides });
  const senders = sendersIn(stacks);
  if (senders.length === 0) return undefined;
  const sender = chooseSender(senders, construct);
  const extraction = new Extraction(stacks, sender.stack, sender.path);
  const stack = extraction.run(stackName);
  say(...describe(sender, saved, flags), ...extraction.notes);
  return stack;
}

/** The `WebhookSender` of the CDK app in the working directory if there is one, and otherwise the default stack. */
export async function chooseStack(choice: Choice, packageRoot: string, say: Say): Promise<Synthesized> {
  const command = commandOf(choice, packageRoot);
  if (!command) {
    if (choice.construct !== undefined) throw new SettingError('--construct needs a CDK app of yours: give --app.');
    return defaultStack(choice);
  }
  try {
    const stack = ownStack(command, choice, say);
    if (stack) return stack;
    say('The app has no WebhookSender.');
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    say(...`The app did not synthesize. ${error.message.replaceAll('\n', '\n  ')}`.split('\n'));
  }
  say("Running the default stack, without the app's props and sources.");
  // The other keys were meant for the app.
  const context = choice.context.filter((pair) => likelySetting(parseFlag(pair)[0]));
  return defaultStack({ ...choice, context });
}
