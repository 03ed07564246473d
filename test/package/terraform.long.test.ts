// No test runs Terraform. These read the module with HashiCorp's parser, and check what it refers to.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getReferencesInExpression, parse } from '@cdktf/hcl2json';
import { beforeAll, expect, test } from 'vitest';
import { RESOURCES } from '../infra/existing-resources';
import { examples, filesIn, GUIDE, projectWith, readJson, runPackage } from './packaging';

let folder, module, template, stack, objects, locals;

/** As the parser writes an expression. */
const expression = (text) => `\${${text}}`;

beforeAll(async () => {
  const domain = { ...RESOURCES.domain, hostedZone: undefined };
  ({ folder } = runPackage(projectWith({ ...RESOURCES, domain, stackName: 'Staging' })));
  module = await parse('main.tf', readFileSync(join(folder, 'main.tf'), 'utf8'));
  template = readJson(folder, 'template.json');
  [stack] = module.resource.aws_cloudformation_stack.this;
  [objects] = module.resource.aws_s3_object.files;
  [locals] = module.locals;
});

const stringsIn = (value) => (typeof value === 'object' ? Object.values(value ?? {}).flatMap(stringsIn) : [`${value}`]);

test('the parser refuses broken HCL', async () => {
  await expect(parse('main.tf', 'output "a" { value = }')).rejects.toThrow();
});

test('the module refers only to what it declares', async () => {
  const declared = [
    ...Object.keys(locals).map((name) => `local.${name}`),
    ...Object.keys(module.variable).map((name) => `var.${name}`),
    ...Object.entries(module.resource).flatMap(([type, all]) => Object.keys(all).map((name) => `${type}.${name}`)),
  ];
  const used = new Set();
  for (const text of stringsIn(module).filter((each) => each.includes('${'))) {
    for (const { value } of await getReferencesInExpression('main.tf', text)) used.add(value.split('.', 2).join('.'));
  }
  expect([...used].filter((name) => !/^(each\.|path\.|string$)/.test(name)).sort()).toEqual(declared.sort());
});

test("it uploads every file, and deploys the template under the package's name with its parameters", () => {
  expect([...locals.files, 'main.tf'].sort()).toEqual(Object.keys(filesIn(folder)).sort());
  expect([stack.name, locals.stack_name]).toEqual([expression('local.stack_name'), 'Staging']);
  expect(Object.keys(stack.parameters)).toEqual(Object.keys(template.Parameters));
  // A role or a policy with a name of its own would need CAPABILITY_NAMED_IAM.
  expect(JSON.stringify(template)).not.toMatch(/"(RoleName|ManagedPolicyName)"/);
  expect(stack.capabilities).toEqual(['CAPABILITY_IAM']);
});

test('the old zips outlast the update, and one that was rolled back is tried again', () => {
  expect(objects.lifecycle).toEqual([{ create_before_destroy: true }]);
  expect(stack.depends_on).toEqual([expression('aws_s3_object.files')]);
  expect(locals.prefix).toMatch(/filesha256\(.*template\.json/);
  expect(stack.parameters.AssetPrefix).toBe(expression('local.prefix'));
  expect(stack.template_url).toContain(`/${expression('local.prefix')}template.json`);
  // With the key as its address, returning to the old version keeps that version's objects.
  expect(objects.for_each).toContain(`"${expression('local.prefix')}${expression('file')}" =>`);
  expect(objects.key).toBe(expression('each.key'));
});

test('it has every output of the stack, and those that the guide names', async () => {
  const read = [...JSON.stringify(module.output).matchAll(/outputs\[\\"(\w+)/g)].map(([, key]) => key);
  expect(read.sort()).toEqual(Object.keys(template.Outputs).sort());
  expect(Object.keys(module.output.sources[0].value).sort()).toEqual(Object.keys(RESOURCES.sources).sort());
  for (const name of ['api_url', 'admin_key_secret_arn', 'domain_target']) {
    expect(GUIDE).toContain(name);
    expect(module.output).toHaveProperty(name);
  }
  const guide = await parse('guide.tf', examples('hcl').join('\n'));
  expect(guide.import[0].to).toBe(expression('module.webhooks.aws_cloudformation_stack.this'));
});
