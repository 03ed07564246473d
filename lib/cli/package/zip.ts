import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { zipSync } from 'fflate';

const UNIX = 3;
/** A regular file that anyone may read. Lambda's user does not own the files. */
const MODE = 0o100644;

/** The bytes depend only on the files' names and contents. Node's zlib would make them depend on its version too. */
export function zipFolder(folder: string): Uint8Array {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => name.replaceAll(sep, '/'))
    .sort()
    .map((name) => [name, readFileSync(join(folder, name))]);
  // A zip file holds local time, so this is the same in every time zone.
  const mtime = new Date(2000, 0, 1, 12);
  return zipSync(Object.fromEntries(files), { mtime, os: UNIX, attrs: MODE << 16 });
}
