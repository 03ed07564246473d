import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMAND, eventually, startDev, workingDirectory } from '../dev/dev-process';
import { page } from '../infra/manual';

const TUTORIAL = page('tutorial');
const { scripts } = JSON.parse(readFileSync(join(__dirname, '../../package.json'), 'utf8'));

/** Each block of the page, and whether the paragraph before it sends the reader to the terminal of `dev`. */
const [start, ready, ...steps] = [...TUTORIAL.matchAll(/((?:.+\n)*)\n```(\w+)\n([^`]+)\n```/g)].map(
  ([, before, language, text]) => ({ language, text, inDev: before.includes('first terminal') }),
);

/** The page shows some of the lines, in their order, with `…` for what differs from run to run. */
function excerpt(text: string): RegExp {
  const literal = (part: string) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const lines = text.split('\n').map((line) => line.split('…').map(literal).join('.*'));
  return new RegExp(`^${lines.join('[^]*?^')}`, 'm');
}

/** Pastes commands into a shell, where `npx webhook-sender` is the built command. */
function paste(commands: string, cwd: string): string {
  const npx = `npx() { [ "$1" = webhook-sender ] && "${process.execPath}" "${COMMAND}" "\${@:2}"; }`;
  const { status, stdout, stderr } = spawnSync('bash', ['-ec', `${npx}\n${commands}`], {
    cwd,
    encoding: 'utf8',
    env: { PATH: process.env.PATH, HOME: cwd, AWS_EC2_METADATA_DISABLED: 'true' },
  });
  // 3 is how `status` says that something needs attention.
  expect([0, 3], `${commands}\n${stderr}`).toContain(status);
  return stdout;
}

test('the test reads every block, and starts what the tutorial starts', () => {
  expect(TUTORIAL.match(/^```\w+/gm)).toHaveLength(steps.length + 2);
  expect(start.text).toBe('npm ci && npm start');
  expect(scripts.start).toMatch(/ dist\/bin\/webhook-sender\.js dev$/);
  expect(TUTORIAL).toContain('`npx webhook-sender dev --no-app`');
});

test('a reader who pastes the commands sees what the tutorial shows', async () => {
  const cwd = workingDirectory();
  const dev = await startDev(cwd, '--no-app');
  await eventually(() => expect(dev.output).toMatch(excerpt(ready.text)));
  expect(dev.output).toContain('Its portal');

  let [commands, output] = ['', ''];
  for (const { language, text, inDev } of steps) {
    if (language === 'sh') {
      [commands, output] = [text, paste(text, cwd)];
    } else if (inDev) {
      await eventually(() => expect(dev.output).toMatch(excerpt(text)));
    } else if (/^(npx webhook-sender (status|trace|dlq show).*\n?)+$/.test(commands)) {
      // These only read. The test is quicker than a reader, so it may have to look again.
      await eventually(() => expect(paste(commands, cwd)).toMatch(excerpt(text)));
    } else {
      expect(output).toMatch(excerpt(text));
    }
  }

  expect(paste(steps[0].text, cwd)).toContain('0 published, 1 published before and not sent again');
  const idsOf = (pattern: RegExp) => new Set([...dev.output.matchAll(pattern)].map(([, id]) => id));
  expect(idsOf(/Verified webhook (\w+)\n {2}{"total": 700}/g)).toEqual(idsOf(/"msg_id":"(\w+)".+"status_code":401/g));
  expect(dev.output.match(/^Verified webhook/gm)).toHaveLength(2);
});
