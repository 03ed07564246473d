import { ACTIONS, type Sender } from '../../../../domain/aws/access';
import { partsOf } from '../../../../domain/aws/arn';
import type { Endpoint } from '../../../../domain/endpoint/endpoint';
import type { AwsTarget } from '../../../../domain/endpoint/target';
import { LIMITS } from '../../../../domain/limits';
import type { Outbound, Sent } from '../../transport';
import { createAgents } from '../agents';
import type { Envelope } from '../envelope';
import { resultOfError, stepFailure } from '../failures';
import { accepted, failure } from '../results';
import { SERVICES } from '../services';
import { renewSoon, Sessions } from '../sessions';

/** Both reject only for our own faults. */
export interface AwsClient {
  assume(endpoint: Endpoint): Promise<unknown>;
  send(outbound: Outbound, envelope: Envelope): Promise<Sent>;
}

export function createAwsClient(sender: Sender): AwsClient {
  const sessions = new Sessions(sender);
  const agentsFor = createAgents();

  async function send({ endpoint, atMostOnce }: Outbound, envelope: Envelope, abortSignal: AbortSignal): Promise<Sent> {
    const target = endpoint.target as AwsTarget;
    const { service, region } = partsOf(target.arn);
    const call = SERVICES[target.kind](target, envelope);
    const step = { action: ACTIONS[service]?.[0] as string, noun: call.noun, bytes: call.bytes };
    if (call.bytes > LIMITS.awsMessageBytes) return { ...stepFailure('too_large', step), isUnsent: true };

    const session = sessions.get(endpoint.appId, target);
    const credentials = await session.assumed;
    if ('refusal' in credentials)
      return failure('assume_role', `sts:AssumeRole failed. The role ${credentials.refusal}`);
    const requestHandler = agentsFor(`${service}.${region}`, atMostOnce);
    // A retry by the SDK would be a second send that history does not show.
    const config = { region, credentials: { ...credentials }, maxAttempts: 1, requestHandler } as const;
    let result: Sent | undefined;
    try {
      result = await call.send({ config, abortSignal, session }).then(accepted, (error) => resultOfError(error, step));
      return result;
    } finally {
      if (!result || result.errorCode === 'access_denied') renewSoon(session);
    }
  }

  return {
    assume: ({ appId, target }) => sessions.get(appId, target as AwsTarget).assumed,
    send(outbound, envelope) {
      const deadline = new AbortController();
      const timer = setTimeout(() => deadline.abort(), outbound.timeoutMs);
      return send(outbound, envelope, deadline.signal).finally(() => clearTimeout(timer));
    },
  };
}
