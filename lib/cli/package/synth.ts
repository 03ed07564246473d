// This file has a bundle of its own, so that the other commands need not parse the construct.
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import {
  App,
  BootstraplessSynthesizer,
  CfnParameter,
  Errors,
  type FileAssetLocation,
  type FileAssetSource,
  Fn,
} from 'aws-cdk-lib';
import { parseFlag, savedContext } from '../../dev/context';
import { FUNCTIONS } from '../../infra/service-function';
import { SettingError } from '../../infra/setting-rules';
import { stackFromContext } from '../../infra/stack';
import { PARAMETERS, type Package, ZIP_FOLDER } from './contents';
import { zipFolder } from './zip';

/** As in this project's cdk.json, which a team that has only the installed package lacks. */
const FEATURE_FLAGS = {
  '@aws-cdk/core:validateAgainstDefaultRules': true,
  '@aws-cdk/aws-iam:minimizePolicies': true,
};

/** The template gets the constructs' paths, as from `cdk deploy`, and no path of this machine. */
const SYNTH_CONTEXT = {
  'aws:cdk:enable-path-metadata': true,
  'aws:cdk:enable-asset-metadata': false,
  'aws:cdk:disable-asset-staging': true,
};

/** Zips each function's code, and points the function at that file in the bucket that the parameters name. */
class Zipper extends BootstraplessSynthesizer {
  constructor(private readonly zips: Map<string, Uint8Array>) {
    super();
  }

  override addFileAsset({ fileName = '' }: FileAssetSource): FileAssetLocation {
    const zip = zipFolder(fileName);
    // The CDK's own function, which empties a bucket, is in a folder with a random name.
    const name = Object.hasOwn(FUNCTIONS, basename(fileName)) ? basename(fileName) : 'cdk';
    // CloudFormation updates a function's code only when its key changes.
    const path = `${ZIP_FOLDER}/${name}-${createHash('sha256').update(zip).digest('hex').slice(0, 16)}.zip`;
    this.zips.set(path, zip);
    const [bucketName, objectKey] = [Fn.ref(PARAMETERS.bucket), `${Fn.ref(PARAMETERS.prefix)}${path}`];
    const { region, urlSuffix } = this.boundStack;
    const httpUrl = `https://s3.${region}.${urlSuffix}/${bucketName}/${objectKey}`;
    return { bucketName, objectKey, httpUrl, s3ObjectUrl: `s3://${bucketName}/${objectKey}` };
  }
}

/** Exported because another bundle has another `SettingError`. The CDK checks some values itself, such as SNS filters. */
export const isBadSetting = (error: unknown): error is Error =>
  error instanceof SettingError || Errors.isConstructError(error);

/** `flags` are the values of `-c`. */
export function synthesizePackage(cwd: string, flags: string[]): Package {
  const context = { ...FEATURE_FLAGS, ...savedContext(cwd), ...Object.fromEntries(flags.map(parseFlag)) };
  const zips = new Map<string, Uint8Array>();
  const outdir = mkdtempSync(join(tmpdir(), 'webhook-sender-'));
  try {
    const app = new App({
      outdir,
      autoSynth: false,
      stackTraces: false,
      treeMetadata: false,
      analyticsReporting: false,
      defaultStackSynthesizer: new Zipper(zips),
      postCliContext: { ...context, ...SYNTH_CONTEXT },
    });
    const stack = stackFromContext(app);
    new CfnParameter(stack, PARAMETERS.bucket, {
      description: "The S3 bucket that the package's files were uploaded to, in the stack's region",
      minLength: 3,
    });
    new CfnParameter(stack, PARAMETERS.prefix, {
      description: "The package's folder in that bucket, such as webhooks/",
      default: '',
      allowedPattern: '^(.+/)?$',
      constraintDescription: 'must be empty or end in a slash',
    });
    const { template, messages } = app.synth().getStackArtifact(stack.artifactId);
    const notes = messages.map(({ level, entry }) => `${level}: ${String(entry.data).replace(/ \[ack: .*\]$/, '')}`);
    return { stackName: stack.stackName, template, zips, notes: [...new Set(notes)] };
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
