import { SOURCE_OUTPUT } from '../../infra/output-names';
import { PARAMETERS, type Package, TEMPLATE_FILE } from './contents';

const HEADER = '# Written by webhook-sender package, which replaces this file. Edits to it will be lost.';

/** The stack that a module deploys, if this command wrote the module. */
export function stackNameIn(module: string): string | undefined {
  return module.startsWith(HEADER) ? /^ *stack_name *= "(.+)"/m.exec(module)?.[1] : undefined;
}

const snakeCase = (name: string): string => name.replace(/(?<=.)[A-Z]/g, '_$&').toLowerCase();

/** Spaced as `terraform fmt` would, which many teams check. It aligns only values of one line. */
const output = (name: string, description: string, value: string): string => `
output "${name}" {
  description = ${JSON.stringify(description)}
  ${value.includes('\n') ? 'value' : 'value      '} = ${value}
}
`;

/** An output's key can have a prefix and a hash, so its name comes from its description. */
function outputs({ Outputs = {} }: Package['template']): string {
  const all = Object.entries(Outputs).map(([key, { Description = '' }]) => {
    const [, name = key, description = ''] = /(\S+): (.*)/.exec(Description) ?? [];
    const value = `aws_cloudformation_stack.this.outputs["${key}"]`;
    return { name, description, value, isSource: key.includes(SOURCE_OUTPUT) };
  });
  const blocks = all
    .filter(({ isSource }) => !isSource)
    .map(({ name, description, value }) => output(snakeCase(name), description, value));
  const sources = all.filter(({ isSource }) => isSource);
  const width = Math.max(...sources.map(({ name }) => name.length + 2));
  const lines = sources.map(({ name, value }) => `    ${`"${name}"`.padEnd(width)} = jsondecode(${value})\n`);
  if (lines.length > 0) blocks.push(output('sources', "each source's queues, by name", `{\n${lines.join('')}  }`));
  return blocks.join('');
}

export function terraformModule({ stackName, template, zips }: Package): string {
  const files = [TEMPLATE_FILE, ...[...zips.keys()].sort()];
  return `${HEADER}

terraform {
  required_version = ">= 1.5"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 5.0"
    }
  }
}

variable "iam_role_arn" {
  description = "A role for CloudFormation to deploy with. A stack that has had one, as after cdk deploy, always needs one."
  type        = string
  default     = null
}

locals {
  # The template holds this name too. For another, package again with -c stackName=NAME.
  stack_name = "${stackName}"

  # Each version has a folder of its own. Terraform reads the stack's parameters back, and not its template's URL, so
  # this is also how it sees that an update was rolled back, and tries again before it deletes the old files.
  prefix = "\${filesha256("\${path.module}/${TEMPLATE_FILE}")}/"

  files = [
${files.map((file) => `    "${file}",`).join('\n')}
  ]
}

resource "aws_s3_bucket" "files" {
  bucket_prefix = "webhook-sender-package-"
}

resource "aws_s3_object" "files" {
  for_each = { for file in local.files : "\${local.prefix}\${file}" => "\${path.module}/\${file}" }

  bucket      = aws_s3_bucket.files.id
  key         = each.key
  source      = each.value
  source_hash = filesha256(each.value)

  # CloudFormation needs the old zips to roll back. With this, they are deleted only after the update has succeeded.
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_cloudformation_stack" "this" {
  name         = local.stack_name
  template_url = "https://\${aws_s3_bucket.files.bucket_regional_domain_name}/\${local.prefix}${TEMPLATE_FILE}"
  capabilities = ["CAPABILITY_IAM"]
  iam_role_arn = var.iam_role_arn

  parameters = {
    ${PARAMETERS.bucket} = aws_s3_bucket.files.id
    ${PARAMETERS.prefix} = local.prefix
  }

  depends_on = [aws_s3_object.files]
}
${output('stack_name', 'the stack, for webhook-sender --stack', 'aws_cloudformation_stack.this.name')}${outputs(template)}`;
}
