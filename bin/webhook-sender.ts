#!/usr/bin/env node
import { main } from '../lib/cli/main';
import { processHost } from '../lib/cli/shell/host';

const args = process.argv.slice(2);
// `dev` has its own bundle, because it is the only command that needs the emulators.
const run =
  args[0] === 'dev' ? import('../lib/cli/dev').then((dev) => dev.run(args.slice(1))) : main(args, processHost());

void run.then((code) => {
  process.exitCode = code;
});
