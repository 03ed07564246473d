import { VERSION, VERSION_HEADER } from '../../../lambdas/domain/version';
import type { Terminal } from '../shell/terminal';

/** Releases before 0.3.0 do not say which they are. */
export const versionName = (version: string | null | undefined): string => version ?? '0.2 or older';

export const ALIGN_VERSIONS = 'Install the version that the stack runs, or upgrade the stack: docs/upgrading.md';

export function versionDifference(stackVersion: string | null | undefined): string | undefined {
  if (stackVersion === VERSION) return undefined;
  return `This command is version ${VERSION}, but the stack runs ${versionName(stackVersion)}.`;
}

/** Takes the headers of each of the API's responses, and says once if its release is not this command's. */
export function versionWatcher(terminal: Terminal): (headers: Headers) => void {
  let hasTold = false;
  return (headers) => {
    const difference = hasTold ? undefined : versionDifference(headers.get(VERSION_HEADER));
    if (!difference) return;
    hasTold = true;
    terminal.note(`${difference} ${ALIGN_VERSIONS}`);
  };
}
