import type { VNode } from 'preact';
import type { Destination } from '../../api/shapes';
import { REFRESH } from '../../api/use-load';
import { useResource } from '../../api/use-resource';
import { useSession } from '../../session';
import { Facts } from '../../ui/layout';

export function AwsFacts({ id }: { id: string }): VNode {
  const { value } = useResource<Destination>(`${useSession().app}/destination/${id}`, () => REFRESH.slowMs);
  const { roleArn, externalId, detailType } = value?.config ?? {};
  return <Facts facts={{ Role: roleArn, 'External ID': externalId, 'Detail type': detailType }} />;
}
