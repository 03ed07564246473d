import type { DeliveryState, ResponseOf, Trace } from '../api/shapes';
import type { Writer } from '../api/writer';
import type { Session } from '../session';
import { toast } from '../ui/toasts';
import { STATES } from './states';

const ON_ITS_WAY = 'The message is already on its way';

/** It has ended, and a recovery would start it again. */
export function isRecoverable(state: DeliveryState): boolean {
  return state === 'failed' || state === 'canceled';
}

function isUnderWay(state: DeliveryState): boolean {
  return STATES[state].refreshMs !== undefined;
}

interface Shown {
  readonly msgId: string;
  readonly endpointId: string;
  readonly state: DeliveryState;
}

/**
 * Resends a delivery, unless it has moved on from what the page shows. However often a page refreshes, a recovery or
 * another person can get there first.
 */
export async function resendShown({ client, app }: Session, writer: Writer, shown: Shown): Promise<void> {
  const message = `${app}/msg/${shown.msgId}`;
  if (shown.state !== 'success') {
    const { endpoints } = await client.get<Trace>(
      `${message}/trace?with_content=false&endpoint_id=${shown.endpointId}`,
    );
    const { state } = endpoints[0] ?? shown;
    if (state === 'success') return toast('It has been delivered in the meantime, so it was not sent again');
    if (isUnderWay(state) && !isUnderWay(shown.state)) return toast(ON_ITS_WAY);
  }
  const path = `${message}/endpoint/${shown.endpointId}/resend`;
  const { alreadyPending } = await writer.send<ResponseOf<'delivery.resend'>>('POST', path);
  if (alreadyPending) return toast(ON_ITS_WAY);
  toast(shown.state === 'not-sent' ? 'Sending the message' : 'Sending the message again');
}
