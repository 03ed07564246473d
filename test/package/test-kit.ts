import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { compile, examplesIn, install, ROOT, run } from './project';

const TYPES = `
import { startService } from 'cdk-webhook-sender/testing';
// @ts-expect-error: a setting has a type
export const wrongValue = () => startService({ settings: { retryOn: 'sometimes' } });
// @ts-expect-error: so has a dead letter
export const wrongField = async () => (await (await startService()).deadLetters())[0].cause;
`;

export function checkKitWithoutCdk(project) {
  const program = "require('cdk-webhook-sender/testing').startService().catch(({ message }) => console.log(message))";
  assert.match(run(project, 'node', '-e', program), /needs the CDK: npm install .*aws-cdk-lib constructs/);
}

const named = (examples, ending) => Object.fromEntries(examples.map((code, at) => [`kit-${at}.${ending}`, code]));

/** Jest has `test` as a global, and runs it in a realm of its own. */
const forJest = (code) =>
  code
    .replace("import { test } from 'node:test';", 'declare const test: Function, afterAll: Function;')
    .replace(/^test\(/m, 'const stops: Function[] = [];\nafterAll(() => Promise.all(stops.map((stop) => stop())));\n$&')
    .replace('async (t)', 'async ()')
    .replace('t.after(', 'stops.push(');

/** Type-checks and runs each example of the manual's pages, in each runner and module format that it can have. */
export function checkKit(project) {
  install(project, 'vitest', 'jest@29', '@aws-sdk/client-eventbridge');
  const examples = ['docs/testing.md', 'docs/reference/test-kit.md'].flatMap(examplesIn);
  const ofVitest = examples.filter((code) => code.includes("from 'vitest'"));
  const ofNode = examples.filter((code) => code.includes("from 'node:test'"));
  assert(ofVitest.length > 0 && ofNode.length > 0 && ofVitest.length + ofNode.length === examples.length);

  const files = { ...named(ofNode, 'node.mts'), ...named(ofNode, 'node.cts') };
  compile(project, { ...files, ...named(ofNode.map(forJest), 'jest.cts'), 'types.mts': TYPES, 'types.cts': TYPES });
  const compiled = Object.keys(files).map((name) => `out/${name.replace(/ts$/, 'js')}`);
  assert.match(
    run(project, 'node', '--test', '--test-reporter=tap', ...compiled),
    RegExp(`# pass ${compiled.length}\n`),
  );

  const jest = ['--json', '--runInBand', '--testTimeout=200000', '--testRegex=jest\\.cjs$', '--transform={}'];
  assert.equal(JSON.parse(run(project, 'npx', '--no', '--', 'jest', ...jest)).numPassedTests, ofNode.length);

  // Vitest's own declarations need types that it does not install.
  compile(project, named(ofVitest, 'test.mts'), '--skipLibCheck', '--noEmit');
  for (const pool of ['forks', 'threads']) {
    const output = run(project, 'npx', '--no', '--', 'vitest', 'run', '--maxWorkers=1', `--pool=${pool}`);
    assert.match(output, RegExp(`Tests +${ofVitest.length} passed`));
  }

  copyFileSync(join(ROOT, 'test/testing/programs/globals.cjs'), join(project, 'globals.cjs'));
  const { control, ...stages } = JSON.parse(run(project, 'node', 'globals.cjs', 'app'));
  assert.deepEqual(Object.values(stages), [[], [], [], [], []]);
  assert(control.includes('globalThis.Date'));
}
