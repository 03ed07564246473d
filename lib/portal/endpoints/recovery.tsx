import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { DAY, HOUR } from '../../../lambdas/domain/time';
import { fieldError } from '../api/errors';
import type { Health, Task } from '../api/shapes';
import type { Writer } from '../api/writer';
import { Dialog } from '../ui/dialog';
import { Input, Select } from '../ui/fields';
import { unrecoveredText } from './health';

const PERIODS = [
  ['all', 'All that failed'],
  [String(HOUR), 'From the last hour'],
  [String(DAY), 'From the last 24 hours'],
  [String(7 * DAY), 'From the last 7 days'],
  ['custom', 'From a time that I choose'],
] as const;

interface RecoverDialogProps {
  readonly path: string;
  readonly health: Health;
  readonly onRecover: (task: Task) => void;
  readonly onClose: () => void;
}

export function RecoverDialog({ path, health, onRecover, onClose }: RecoverDialogProps): VNode {
  // Fixed, so that a second try after a lost response is the same request.
  const [openedAt] = useState(Date.now);
  const [period, setPeriod] = useState('all');
  const [custom, setCustom] = useState('');

  async function recover(writer: Writer): Promise<void> {
    const since = new Date(period === 'custom' ? custom : period === 'all' ? 0 : openedAt - Number(period));
    if (!(since.getTime() <= Date.now())) throw fieldError('since', 'must be in the past');
    onRecover(await writer.send('POST', `${path}/recover`, { since: since.toISOString() }));
  }

  return (
    <Dialog title="Recover failed messages" confirm="Recover" onConfirm={recover} onClose={onClose}>
      <p>
        Failed and canceled messages are sent to this endpoint again, starting slowly. Those that arrived are not sent
        twice. {health.awaitingRecovery > 0 && `In all, ${unrecoveredText(health)}.`}
      </p>
      <Select label="Messages" options={PERIODS} value={period} onChange={setPeriod} />
      {period === 'custom' && (
        <Input
          label="Published since"
          name="since"
          subject="The time"
          type="datetime-local"
          required
          value={custom}
          onInput={setCustom}
        />
      )}
    </Dialog>
  );
}
