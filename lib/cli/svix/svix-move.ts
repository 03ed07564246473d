import type { Settings } from '../../../lambdas/domain/settings';
import type { Move } from '../importing/move';
import { Report } from '../importing/report';
import { count } from '../shell/format';
import type { Source } from './source';

export class SvixReport extends Report {
  /** Applications and endpoints that have a uid, so that their Svix id names nothing here. */
  knownOnlyByUid = 0;

  constructor(isDryRun: boolean) {
    super(isDryRun, 'Svix', ['eventTypes', 'applications', 'endpoints']);
  }

  protected override figures(): object {
    return { knownOnlyByUid: this.knownOnlyByUid };
  }

  protected override remarks(): (string | false)[] {
    const objects = count(this.knownOnlyByUid, 'object has', 'objects have');
    return [this.knownOnlyByUid > 0 && `${objects} a uid in Svix. Callers must use that uid here, not the Svix id.`];
  }
}

export type SvixMove = Move & { readonly source: Source; readonly report: SvixReport; readonly stack: Settings };
