import type { Readable, Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { SECOND } from '../../../lambdas/domain/time';
import { EXIT } from './exit';

/** Everything that a command uses from its process, so that tests can replace it. */
export interface Host {
  readonly stdin: Readable & { isTTY?: boolean };
  readonly stdout: Writable;
  readonly stderr: Writable & { isTTY?: boolean };
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly cwd: string;
  /** Aborted on Ctrl-C. The command then releases what it holds, such as DLQ messages, and stops. */
  readonly signal: AbortSignal;
  sleep(ms: number): Promise<void>;
}

export function processHost(): Host {
  const stop = new AbortController();
  const { signal } = stop;
  let firstAt: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => {
      firstAt ??= Date.now();
      // Under npx, one Ctrl-C arrives as two signals. Only a later signal means "exit without the clean-up".
      if (Date.now() - firstAt > SECOND) process.exit(EXIT.interrupted);
      stop.abort();
    });
  }
  // `| head` closes the pipe, and that must not skip the clean-up either.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', (error) => stop.abort(error));
  const { stdin, stdout, stderr, env } = process;
  return {
    stdin,
    stdout,
    stderr,
    env,
    cwd: process.cwd(),
    signal,
    sleep: (ms) => setTimeout(ms, undefined, { signal }),
  };
}
