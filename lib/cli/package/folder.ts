import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../shell/exit';
import { MODULE_FILE, PARAMETERS, type Package, TEMPLATE_FILE, ZIP_FOLDER } from './contents';
import { stackNameIn, terraformModule } from './terraform';

const textOf = (path: string): string | undefined => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);

/** Refuses to overwrite anything but a package of the same stack. Returns the zips of that package. */
function earlierZips(folder: string, stackName: string): string[] {
  if (statSync(folder, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`${folder} is a file, not a folder.`);
  const foreign = (file: string): UsageError =>
    new UsageError(`${join(folder, file)} was not written by this command. Give --out a folder of its own.`);

  const module = textOf(join(folder, MODULE_FILE));
  const earlierName = module === undefined ? stackName : stackNameIn(module);
  if (earlierName === undefined) throw foreign(MODULE_FILE);
  if (earlierName !== stackName) {
    throw new UsageError(
      `${folder} has the stack ${earlierName}. Terraform would delete that stack to create ${stackName}.`,
      `Give -c stackName=${earlierName}, or another folder.`,
    );
  }
  const template = textOf(join(folder, TEMPLATE_FILE));
  const isOurs = template?.includes(PARAMETERS.bucket) && template.includes('webhook-sender ApiUrl');
  if (template !== undefined && module === undefined && !isOurs) throw foreign(TEMPLATE_FILE);

  const present = existsSync(join(folder, ZIP_FOLDER)) ? readdirSync(join(folder, ZIP_FOLDER)) : [];
  return present.map((name) => `${ZIP_FOLDER}/${name}`).filter((path) => template?.includes(`"${path}"`));
}

/** Returns the paths that it wrote. The folder may also hold the team's own files, such as Terraform's state. */
export function writePackage(folder: string, made: Package): string[] {
  const earlier = earlierZips(folder, made.stackName);
  // The zips come first, so that an interrupted run leaves no template without its code.
  const files = new Map<string, string | Uint8Array>([
    ...made.zips,
    [MODULE_FILE, terraformModule(made)],
    [TEMPLATE_FILE, `${JSON.stringify(made.template, undefined, 1)}\n`],
  ]);
  mkdirSync(join(folder, ZIP_FOLDER), { recursive: true });
  for (const [path, contents] of files) writeFileSync(join(folder, path), contents);
  for (const path of earlier) if (!files.has(path)) rmSync(join(folder, path));
  return [...files.keys()].sort();
}
