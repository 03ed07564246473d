import type { VNode } from 'preact';
import { formatArn } from '../../../../lambdas/domain/aws/arn';
import { parseQueueUrl } from '../../../../lambdas/domain/aws/queue-url';
import { fieldError } from '../../api/errors';
import type { ResponseOf } from '../../api/shapes';
import { useResource } from '../../api/use-resource';
import { queryString } from '../../route';
import { useSession } from '../../session';
import { CopyButton } from '../../ui/button';
import { Input } from '../../ui/fields';
import { Loaded } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';
import { type Kind, kindOf } from '../kinds';

export interface TargetDraft {
  readonly target: string;
  readonly roleArn: string;
  readonly detailType: string;
}

/** The field of `config` that names each type's target. */
const TARGET_FIELDS: Partial<Record<Kind, string>> = { sqs: 'queueUrl', sns: 'topicArn', eventBridge: 'eventBusName' };

function read(written: string): { arn: string; type: Kind; field?: string } {
  // Consoles and chats add formatting characters to what is copied from them.
  const text = written.replace(/\p{Cf}/gu, '').trim();
  const queue = parseQueueUrl(text);
  const arn = queue ? formatArn(queue) : text;
  return { arn, type: kindOf(arn), field: TARGET_FIELDS[kindOf(arn)] };
}

export function destinationOf({ target, roleArn, detailType }: TargetDraft): { type: Kind; config: object } {
  const { arn, type, field } = read(target);
  if (!field) throw fieldError('target', "must be the ARN of a queue, a topic or an event bus, or a queue's URL");
  return { type, config: { [field]: arn, roleArn, ...(type === 'eventBridge' && { detailType }) } };
}

function Policy({ name, policy }: { name: string; policy: object }): VNode {
  const text = JSON.stringify(policy, null, 2);
  return (
    <div class="stack tight">
      <div class="inline">
        <span class="grow strong">{name}</span>
        <CopyButton text={text} what={name.toLowerCase()} />
      </div>
      <TextBlock label={name} text={text} />
    </div>
  );
}

function Policies({ arn }: { arn: string }): VNode {
  const path = `${useSession().app}/aws-setup?${queryString({ target: arn })}`;
  return (
    <Loaded load={useResource<ResponseOf<'destination.get-aws-setup'>>(path)}>
      {({ trustPolicy, permissionsPolicy }) => (
        <>
          <p>
            In your AWS account, give an IAM role these two policies. They let us send to this target, and use its KMS
            key if it has one.
          </p>
          <Policy name="Trust policy" policy={trustPolicy} />
          {permissionsPolicy && <Policy name="Permissions policy" policy={permissionsPolicy} />}
        </>
      )}
    </Loaded>
  );
}

export function TargetFields({
  value,
  onChange,
}: {
  value: TargetDraft;
  onChange: (value: TargetDraft) => void;
}): VNode {
  const { arn, type, field } = read(value.target);
  return (
    <>
      <Input
        label="Queue, topic or event bus"
        name={field ? `config.${field}` : 'target'}
        subject="The target"
        hint="Its ARN, or a queue's URL. The policies for its role then appear here."
        placeholder="arn:aws:sqs:eu-west-1:111122223333:orders"
        required
        value={value.target}
        onInput={(target) => onChange({ ...value, target })}
      />
      {field && <Policies arn={arn} />}
      <Input
        label="Role ARN"
        name="config.roleArn"
        subject="The role"
        hint="Saving checks that we can assume it, and sends nothing. Send a test to check the target too."
        placeholder="arn:aws:iam::111122223333:role/webhooks"
        required
        value={value.roleArn}
        onInput={(roleArn) => onChange({ ...value, roleArn })}
      />
      {type === 'eventBridge' && (
        <Input
          label="Detail type (optional)"
          name="config.detailType"
          hint="By default, an event's detail-type is its message's event type."
          value={value.detailType}
          onInput={(detailType) => onChange({ ...value, detailType })}
        />
      )}
    </>
  );
}
