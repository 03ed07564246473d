import { isToken } from '../../domain/api-key';
import type { TokenAction } from '../../domain/limits';
import { takeTokenCall } from '../../store/token-limits';
import { tooOften } from './errors';
import type { Call, Named, Operation } from './operation';

const TOO_MANY: Record<TokenAction, string> = {
  test: 'Too many test messages were sent',
  resend: 'Too many messages were resent',
  replay: 'Too many recoveries were asked for',
  roleCheck: 'Destinations were created or changed too often',
  restart: 'Endpoints were enabled, resumed or moved too often',
  preview: 'Too many previews were asked for, or scripts saved',
  edit: 'Too many changes were made',
  rotate: 'Secrets were rotated too often',
};

/** Pausing and disabling are never refused: they stop traffic, and a loop needs their opposites too. */
function actionOf({ id }: Operation, { endpoint, body }: Pick<Call, 'body'> & Partial<Named>): TokenAction | undefined {
  const { mode, failures, lines } = endpoint?.health ?? {};
  const disabled = mode?.kind === 'disabled';
  switch (id) {
    case 'endpoint.send-example':
      return 'test';
    case 'delivery.resend':
      return 'resend';
    case 'endpoint.recover':
    case 'endpoint.replay-missing':
    case 'endpoint.enable-and-recover':
      return 'replay';
    case 'endpoint.rotate-secret':
    case 'destination.rotate-secret':
      return 'rotate';
    case 'endpoint.preview':
    case 'filter.check':
      return 'preview';
    case 'endpoint.patch-transformation':
      return (body as { code?: string | null }).code ? 'preview' : undefined;
    case 'endpoint.resume':
      return mode?.kind === 'paused' ? 'restart' : undefined;
    case 'endpoint.update':
    case 'endpoint.patch': {
      const asked = body as { disabled?: boolean | null; url?: string };
      const enables = id === 'endpoint.update' ? !asked.disabled : asked.disabled === false;
      // A new URL closes the circuit breaker and cuts every backoff short, as enabling does.
      return (disabled ? enables : (failures || lines?.ownProblemsUntil) && asked.url !== undefined)
        ? 'restart'
        : undefined;
    }
    case 'destination.update':
    case 'destination.patch': {
      const { status } = body as { status?: string | null };
      const enables = id === 'destination.update' ? status !== 'disabled' : status === 'enabled';
      return disabled && enables ? 'restart' : undefined;
    }
    default:
      return undefined;
  }
}

/** Any other write counts as an edit, so a new operation is limited without a line here. */
const NO_EDITS = new Set([
  // These stop something, and a loop needs their opposites too.
  ...['endpoint.pause', 'endpoint.delete', 'destination.delete', 'poller.revoke-key', 'auth.logout'],
  // These have a limit of their own.
  ...['endpoint.rotate-secret', 'destination.rotate-secret', 'endpoint.resume', 'endpoint.enable-and-recover'],
  // These change nothing that the audit log keeps.
  ...['endpoint.send-example', 'delivery.resend', 'endpoint.recover', 'endpoint.replay-missing', 'endpoint.preview'],
  ...['endpoint.skip', 'poller.consumer-seek', 'poller.delete-consumer', 'filter.check'],
]);

const DISABLINGS = [{ disabled: true }, { status: 'disabled' }];

function isEdit({ id, method }: Operation, sent: unknown): boolean {
  if (method === 'GET' || NO_EDITS.has(id)) return false;
  return !(method === 'PATCH' && DISABLINGS.some((one) => JSON.stringify(one) === JSON.stringify(sent)));
}

/** Refuses a token's call if it edits or makes the service send, and the application's tokens have made too many of its kind. */
export async function limitToken(
  operation: Operation,
  call: Pick<Call, 'store' | 'principal' | 'body'> & Partial<Named>,
): Promise<void> {
  if (!isToken(call.principal)) return;
  const action = actionOf(operation, call);
  if (action) await takeFromToken(call, action);
  if (isEdit(operation, call.body)) await takeFromToken(call, 'edit');
}

type Caller = Pick<Call, 'store' | 'principal'> & Partial<Named>;

/** Takes one call from the limit. Returns 0, or else how long to wait for one. */
export async function waitForToken({ store, principal, application }: Caller, action: TokenAction): Promise<number> {
  return isToken(principal) && application ? takeTokenCall(store, application.id, action) : 0;
}

/** As `limitToken`, for an operation that learns only as it runs whether it does what is limited. */
export async function takeFromToken(call: Caller, action: TokenAction): Promise<void> {
  const waitMs = await waitForToken(call, action);
  if (waitMs > 0) throw tooOften(TOO_MANY[action], waitMs);
}
