import type { RemovalPolicy } from 'aws-cdk-lib';

/** Where the data is, and what becomes of it. */
export interface StorageProps {
  /**
   * What happens to the table, payloads, secrets, dead letters, sources' queues and logs when they leave the stack.
   * `DESTROY` deletes them with their contents, for a short-lived stack. `RETAIN` also keeps what a failed first
   * deploy created.
   * @default RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE - they stay, unless the deploy that creates them fails
   */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * Makes DynamoDB refuse to delete the table, whoever asks.
   * @default false
   */
  readonly deletionProtection?: boolean;
  /**
   * Uses the table of this stream, such as a restored one, and creates none. The stack neither changes nor deletes it,
   * so prepare it as docs/runbook.md#restore says.
   * @default - the stack has a table of its own
   */
  readonly existingTableStreamArn?: string;
  /**
   * Uses this bucket for large payloads, and creates none.
   * @default - the stack has a bucket of its own
   */
  readonly existingPayloadBucketName?: string;
  /**
   * The complete ARN of the secret with the key that encrypted the endpoint secrets in an existing table.
   * @default - the stack has an encryption key of its own
   */
  readonly existingEncryptionKeySecretArn?: string;
  /**
   * The complete ARN of the secret with an admin key that is to keep working.
   * @default - the stack has an admin key of its own
   */
  readonly existingAdminKeySecretArn?: string;
}
