import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './project';

/** Runs the first commands of the Terraform guide as they are written, in an empty folder. */
export function checkPackageCommand(project, tarball) {
  mkdirSync(project);
  const [, commands] = /```sh\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/terraform.md'), 'utf8'));
  assert.doesNotMatch(commands, /^aws /m);
  run(project, 'env', `PACKAGE=${tarball}`, 'npm_config_audit=false', 'sh', '-ec', commands);

  const read = (path) => readFileSync(join(project, path), 'utf8');
  const zips = readdirSync(join(project, 'webhooks/functions'));
  assert.equal(zips.length, 6);
  for (const file of ['template.json', 'main.tf']) {
    for (const zip of zips) assert(read(`webhooks/${file}`).includes(`"functions/${zip}"`), `${file} lacks ${zip}`);
  }
  assert.doesNotMatch(read('webhooks/template.json'), /bootstrap/i);
  assert.match(read('node_modules/cdk-webhook-sender/dist/THIRD-PARTY-LICENSES.txt'), /^fflate \S+ \(MIT\)/m);
  console.log('The package command works in an empty folder.');
}
