import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Stack } from 'aws-cdk-lib';
import { CfnInclude } from 'aws-cdk-lib/cloudformation-include';
import { unzipSync } from 'fflate';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { newApp } from '../infra/apps';
import { ARNS, PATHS, RESOURCES } from '../infra/existing-resources';
import { startTenant } from '../support/e2e';
import { startService } from '../support/service';
import { examples, filesIn, newFolder, projectWith, ROOT, readJson, runOffline, runPackage, zipOf } from './packaging';

const LOGO = join(ROOT, 'lib/portal/icon.svg');
/** The logo and the removal policy each add code from a temporary folder. */
const EVERYTHING = { ...RESOURCES, allowTransformations: true, removalPolicy: 'destroy', portalLogo: LOGO };
const LOCAL = ['-c', 'allowHttp=true', '-c', 'allowedNetworks=127.0.0.0/8,::1/128', '-c', 'allowTransformations=true'];

let full;
beforeAll(() => {
  full = runPackage(projectWith(EVERYTHING));
  expect(full.status, full.stderr).toBe(0);
});

const functionsOf = (template) => Object.values(template.Resources).filter(({ Properties }) => Properties?.Code);

function unzipped(folder, resource) {
  const files = Object.entries(unzipSync(readFileSync(join(folder, zipOf(resource)))));
  return Object.fromEntries(files.map(([name, bytes]) => [name, Buffer.from(bytes).toString('base64')]));
}

test.each([
  ['no settings, from an empty folder', undefined],
  ['every kind of resource', EVERYTHING],
])('the template is that of cdk synth but for Code, and each zip has its code: %s', (_, settings) => {
  const { folder } = settings ? full : runPackage(newFolder());
  const packaged = readJson(folder, 'template.json');

  const cwd = projectWith({ ...readJson(ROOT, 'cdk.json').context, ...settings });
  const app = ['--app', `node ${join(ROOT, 'dist/bin/app.js')}`];
  const quiet = ['--quiet', '--no-notices', '--no-lookups', '--no-version-reporting'];
  const cdk = runOffline(cwd, join(ROOT, 'node_modules/.bin/cdk'), ['synth', ...app, ...quiet]);
  expect(cdk.status, cdk.stderr).toBe(0);
  const { Parameters, Rules, ...expected } = readJson(cwd, 'cdk.out/WebhookSender.template.json');
  expect([Object.keys(Parameters), Object.keys(Rules)]).toEqual([['BootstrapVersion'], ['CheckBootstrapVersion']]);

  expect(functionsOf(expected).length).toBeGreaterThanOrEqual(6);
  for (const [id, resource] of Object.entries(expected.Resources)) {
    if (!resource.Properties?.Code) continue;
    const ours = packaged.Resources[id];
    expect(unzipped(folder, ours)).toEqual(filesIn(join(cwd, 'cdk.out', resource.Metadata['aws:asset:path'])));
    resource.Properties.Code = {
      S3Bucket: { Ref: 'AssetBucket' },
      S3Key: { 'Fn::Join': ['', [{ Ref: 'AssetPrefix' }, zipOf(ours)]] },
    };
    resource.Metadata = Object.fromEntries(
      Object.entries(resource.Metadata).filter(([key]) => !/^aws:asset/.test(key)),
    );
  }
  expect(packaged).toEqual({
    ...expected,
    Parameters: { AssetBucket: expect.anything(), AssetPrefix: expect.anything() },
  });
});

test('the same settings give the same bytes in another folder, time zone, locale and umask', () => {
  const installed = newFolder();
  for (const part of ['bin', 'lambdas'])
    cpSync(join(ROOT, 'dist', part), join(installed, 'dist', part), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(installed, 'node_modules'));
  const cwd = projectWith(EVERYTHING);
  const line = `umask 077; node ${installed}/dist/bin/webhook-sender.js package --out deep/er`;
  const env = { TZ: 'Pacific/Kiritimati', LC_ALL: 'tr_TR.UTF-8', AWS_REGION: 'ap-south-1', TMPDIR: newFolder() };
  expect(runOffline(cwd, 'sh', ['-c', line], env).status).toBe(0);
  expect(filesIn(join(cwd, 'deep/er'))).toEqual(filesIn(full.folder));

  rmSync(join(installed, 'node_modules'));
  const { status, stderr } = runOffline(cwd, 'sh', ['-c', line]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^package .* npm install .*aws-cdk-lib constructs\n$/)]);
});

test('the dev runtime delivers from the packaged folder', async () => {
  const { folder } = runPackage(newFolder(), ...LOCAL);
  const template = readJson(folder, 'template.json');
  const bundles = newFolder();
  for (const resource of functionsOf(template)) {
    const directory = join(bundles, basename(zipOf(resource)).split('-')[0]);
    for (const [name, bytes] of Object.entries(unzipped(folder, resource))) {
      mkdirSync(dirname(join(directory, name)), { recursive: true });
      writeFileSync(join(directory, name), bytes, 'base64');
    }
    resource.Properties.Code = { S3Bucket: 'files', S3Key: zipOf(resource) };
    resource.Metadata['aws:asset:path'] = directory;
  }
  const service = await startService({ synthesized: { stackName: 'WebhookSender', template }, bundles });
  onTestFinished(() => service.stop());

  const tenant = await startTenant(service);
  const id = await tenant.publish();
  await service.settle();
  expect([...tenant.accepted()]).toEqual([id]);
  expect((await fetch(`${service.url}/portal/main.js`)).status).toBe(200);
});

test("CfnInclude takes the template with the guide's parameters, and keeps its logical ids", () => {
  const parameters = JSON.parse(/parameters=(\{.*\})/.exec(examples('python')[0])[1]);
  const app = newApp();
  const stack = new Stack(app, 'WebhookSender');
  new CfnInclude(stack, 'Webhooks', { templateFile: join(full.folder, 'template.json'), parameters });
  const { template } = app.synth().getStackByName('WebhookSender');
  const packaged = readJson(full.folder, 'template.json');
  for (const section of ['Resources', 'Outputs']) {
    expect(Object.keys(template[section]).sort()).toEqual(Object.keys(packaged[section]).sort());
  }
  for (const [id, { Properties }] of Object.entries(packaged.Resources)) {
    const expected = Properties?.Code
      ? {
          ...Properties,
          Code: { S3Bucket: 'my-bucket', S3Key: { 'Fn::Join': ['', ['webhooks/', zipOf({ Properties })]] } },
        }
      : Properties;
    expect(template.Resources[id].Properties, id).toEqual(expected);
  }
});

test("-c overrides the guide's cdk.json, a value may have commas, and the warnings are shown", () => {
  const cwd = projectWith({ ...JSON.parse(examples('json')[0]).context, stackName: 'Saved', maxAttempts: 7 });
  const throttle = 'apiThrottle={"rateLimit": 11, "burstLimit": 22}';
  const { stdout, stderr, folder } = runPackage(cwd, '-c', 'stackName=Staging', '--context', throttle, '--json');
  expect(JSON.parse(stdout)).toEqual({ stackName: 'Staging', folder, files: Object.keys(filesIn(folder)).sort() });
  expect(stderr).toMatch(/^warning: alertEmail is not set/m);
  expect(stderr).toMatch(/^warning: kmsKey is imported/m);
  const text = JSON.stringify(readJson(folder, 'template.json'));
  for (const part of ['"ThrottlingBurstLimit":22', 'maxAttempts\\":7', '"STACK_NAME":"Staging"']) {
    expect(text).toContain(part);
  }

  // A team that uses no Terraform may have deleted the module.
  rmSync(join(folder, 'main.tf'));
  expect(runPackage(cwd, '-c', 'sources={}').status).toBe(0);
  expect(Object.keys(filesIn(folder)).filter((name) => name.includes('ingest'))).toEqual([]);
});

const sixAttributes = Object.fromEntries([...'abcdef'].map((name) => [name, ['x']]));

test.each([
  ['retryBaseSecond=1', 'Did you mean retryBaseSeconds?'],
  ['maxAttempts', '-c takes key=value'],
  ['vpc=main', "vpc must be a VPC's id"],
  [`sources=${JSON.stringify({ A: { topic: ARNS.topic, filterPolicy: sixAttributes, ...PATHS } })}`, 'maximum of 5'],
])('-c %s is refused in one line, and nothing is written', (flag, message) => {
  const { status, stderr, folder } = runPackage(newFolder(), '-c', flag);
  expect([status, stderr.trim().split('\n')]).toEqual([2, [expect.stringContaining(message)]]);
  expect(existsSync(folder)).toBe(false);
});
