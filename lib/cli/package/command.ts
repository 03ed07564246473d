import { resolve } from 'node:path';
import { DevError } from '../../dev/dev-error';
import { requireCdk } from '../../dev/require-cdk';
import { localCommand, type ValueFlag } from '../shell/command';
import { Failure, UsageError } from '../shell/exit';
import { required, textFlag } from '../shell/values';
import { writePackage } from './folder';

/** A setting's value may hold commas, and no argument can hold this. */
const SEPARATOR = '\0';

const settingsFlag: ValueFlag<string[]> = {
  short: 'c',
  value: 'KEY=VALUE',
  help: 'a setting, which overrides cdk.json; may be repeated',
  isList: true,
  separator: SEPARATOR,
  read: (text) => text.split(SEPARATOR),
};

export default localCommand({
  summary: 'Write a CloudFormation template, its zipped functions and a Terraform module',
  details: [
    'It packages the default stack, with the settings that cdk deploy would read from cdk.json and -c. It runs no app of yours.',
    'It needs aws-cdk-lib and constructs, and no AWS credentials. The result needs neither Node nor a CDK bootstrap.',
    "In a folder that has a package, it replaces that package's files and leaves all others.",
  ],
  flags: { out: required(textFlag('DIR', 'the folder to write to')), context: settingsFlag },
  async run({ host, terminal }, { out, context = [] }) {
    try {
      requireCdk('package', 'synthesizes the stack');
    } catch (error) {
      throw error instanceof DevError ? new Failure(error.message) : error;
    }
    const { synthesizePackage, isBadSetting } = await import('./synth');
    const folder = resolve(host.cwd, out);
    try {
      const made = synthesizePackage(host.cwd, context);
      const { stackName, notes } = made;
      const files = writePackage(folder, made);
      terminal.note(...notes);
      terminal.result({ stackName, folder, files }, () => [
        `Wrote the stack ${stackName} to ${folder}:`,
        ...files.map((file) => `  ${file}`),
        'To deploy it, see docs/terraform.md in cdk-webhook-sender.',
      ]);
    } catch (error) {
      throw isBadSetting(error) ? new UsageError(...error.message.split('\n')) : error;
    }
  },
});
