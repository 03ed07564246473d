import type * as z from 'zod/mini';
import type { Endpoint } from '../../../domain/endpoint/endpoint';
import type { Destination } from '../../../domain/endpoint/target';
import type { Call, Named } from '../../http/operation';

export type DestinationCall = Call & Pick<Named, 'application'>;

/** One of the types that Svix's `destination` calls name. */
export interface DestinationType<T extends Destination> {
  /** Every field is optional here, as a PATCH may leave it out. */
  readonly config: z.ZodMiniType;
  /** The target that a request's `config` asks for. In a PATCH, what the config leaves out comes from `current`. */
  read(call: DestinationCall, config: unknown, current?: T): T | Promise<T>;
  /** Its target is set when it is made, so a PUT gets `current` too. */
  readonly isFixed?: true;
  /** Runs before a target that is new or changed is stored. */
  check?(call: DestinationCall, target: T): Promise<void>;
  show(call: DestinationCall, target: T): Record<string, string | null>;
  /** If it is not that of the target. */
  address?(call: DestinationCall, endpoint: Endpoint): string;
}
