import type { VNode } from 'preact';
import { FIRST_PAGE } from '../api/use-pages';
import { MessageList } from '../messages/message-list';
import { STATUS_NAMES, statusNamed, statusWord } from '../messages/states';
import { go } from '../route';
import { useSession } from '../session';
import { Segments } from '../ui/button';
import { Card } from '../ui/layout';
import { Empty } from '../ui/states';

const TROUBLES = STATUS_NAMES.filter((status) => status !== 'success');

export function DeliveriesCard({ endpointId, onNews }: { endpointId: string; onNews: () => void }): VNode {
  const { route } = useSession();
  const status = statusNamed(route.status);
  const chosen = status ? statusWord(status) : 'All';
  const choose = (word: string): void =>
    go('endpoint', { ...route, ...FIRST_PAGE, status: TROUBLES.find((one) => statusWord(one) === word) });
  const empty = status ? (
    <Empty icon="check" title={`No ${chosen.toLowerCase()} messages`} text="Choose All to see the others." />
  ) : (
    <Empty icon="inbox" title="No messages yet" text="Each message appears here once we have tried to send it." />
  );
  const tools = (
    <Segments label="Status" names={['All', ...TROUBLES.map(statusWord)]} chosen={chosen} onChoose={choose} />
  );
  return (
    <Card title="Messages" flush tools={tools}>
      <MessageList filters={{ endpoint: endpointId, status }} empty={empty} onNews={onNews} />
    </Card>
  );
}
