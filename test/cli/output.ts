import { Writable } from 'node:stream';

/** Streams for a command's host, and what the command has written to them. */
export function captureOutput() {
  const output = { out: '', err: '' };
  const sink = (name) =>
    new Writable({
      write(part, _, done) {
        output[name] += part;
        done();
      },
    });
  return { output, stdout: sink('out'), stderr: sink('err') };
}
