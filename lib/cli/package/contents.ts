import type { Template } from '../../dev/template';

export const TEMPLATE_FILE = 'template.json';
export const MODULE_FILE = 'main.tf';
export const ZIP_FOLDER = 'functions';

/** The template's only parameters. Settings are fixed at synth, because most of them decide which resources exist. */
export const PARAMETERS = { bucket: 'AssetBucket', prefix: 'AssetPrefix' } as const;

export interface Package {
  readonly stackName: string;
  readonly template: Template;
  /** By their paths in the package. */
  readonly zips: ReadonlyMap<string, Uint8Array>;
  /** The warnings and reminders that `cdk deploy` would print. */
  readonly notes: readonly string[];
}
