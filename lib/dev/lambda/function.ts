import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import { inspect } from 'node:util';
import { SECOND } from '../../../lambdas/domain/time';
import { parseArn } from '../arn';
import type { Wire } from '../aws/call';
import type { Clock } from '../clock';
import type { Events } from '../events';
import type { Resource } from '../template';
import { loadBundle, type Surroundings } from './bundle';
import type { Invocation, Outcome, Trigger } from './invocation';

export interface FunctionProperties {
  readonly Handler: string;
  readonly Role: string;
  readonly Timeout?: number;
  readonly MemorySize?: number;
  readonly Environment?: { readonly Variables: Record<string, string> };
}

export interface FunctionHost {
  readonly clock: Clock;
  readonly events: Events;
  readonly awsUrl: string;
  /** How many instances each bundle has had. Several functions can run the same one. */
  readonly instanceCounts: Map<string, number>;
  readonly surroundings?: (instanceId: string) => Surroundings;
}

type Handler = (event: Wire, context: object) => Promise<unknown>;

interface Instance {
  /** Also the instance's access key id, by which the gateway identifies the caller. */
  readonly id: string;
  handler?: Handler;
  latest?: Invocation;
}

/** Lambda's size limit for an event, and for a result. */
export const PAYLOAD_BYTES = 6 * 1024 * 1024;

/** As on Lambda, each concurrent invocation has an instance of the bundle to itself, and warm instances are reused. */
export class LambdaFunction {
  readonly name: string;
  readonly instances = new Map<string, Instance>();
  private readonly directory: string;
  private readonly idle: Instance[] = [];

  constructor(
    readonly resource: Resource<FunctionProperties>,
    private readonly host: FunctionHost,
  ) {
    this.directory = String(resource.metadata['aws:asset:path']);
    this.name = basename(this.directory);
  }

  /** Resolves when the invocation is over, however it ended. */
  invoke(event: Wire, trigger: Trigger): Promise<Invocation> {
    const { clock, events } = this.host;
    const { Timeout = 3, MemorySize = 128 } = this.resource.properties;
    const instance = this.idle.pop() ?? this.newInstance();
    const deadline = clock.now() + Timeout * SECOND;

    return new Promise((resolve) => {
      const end = (outcome: Outcome, details: Pick<Invocation, 'result' | 'error'> = {}): void => {
        if (invocation.outcome) return;
        cancelTimeout();
        if (outcome === 'timeout') this.report(`Task timed out after ${Timeout} seconds`);
        if (outcome === 'error') this.report(inspect(details.error));
        Object.assign(invocation, { outcome, endedAt: clock.now(), ...details });
        if (instance.handler && (outcome === 'success' || outcome === 'error')) this.idle.push(instance);
        else instance.handler = undefined;
        events.emit('invocationEnd', invocation);
        resolve(invocation);
      };
      const invocation: Invocation = {
        id: randomUUID(),
        functionName: this.name,
        memoryMiB: MemorySize,
        instanceId: instance.id,
        coldStart: !instance.handler,
        trigger,
        event,
        startedAt: clock.now(),
        kill: () => end('killed'),
      };
      const cancelTimeout = clock.at(deadline, () => end('timeout'));
      instance.latest = invocation;
      events.emit('invocationStart', invocation);
      if (invocation.outcome) return;
      this.run(instance, invocation, deadline).then(
        (result) => end('success', { result }),
        (error) => end('error', { error }),
      );
    });
  }

  killAll(): void {
    for (const { latest } of this.instances.values()) latest?.kill();
  }

  private newInstance(): Instance {
    const count = (this.host.instanceCounts.get(this.name) ?? 0) + 1;
    this.host.instanceCounts.set(this.name, count);
    const instance = { id: `${this.name}-${count}` };
    this.instances.set(instance.id, instance);
    return instance;
  }

  /** The event and the result travel as JSON, as they do on Lambda. */
  private async run(instance: Instance, { id, event, memoryMiB }: Invocation, deadline: number): Promise<Wire> {
    instance.handler ??= this.load(instance);
    const result = await instance.handler(JSON.parse(JSON.stringify(event)), {
      awsRequestId: id,
      functionName: this.resource.name,
      invokedFunctionArn: this.resource.arn,
      memoryLimitInMB: String(memoryMiB),
      getRemainingTimeInMillis: () => deadline - this.host.clock.now(),
    });
    const json = JSON.stringify(result ?? null);
    if (Buffer.byteLength(json) > PAYLOAD_BYTES) throw new Error(`The result is over ${PAYLOAD_BYTES} bytes.`);
    return JSON.parse(json);
  }

  private load(instance: Instance): Handler {
    const { Handler, Environment } = this.resource.properties;
    const [file, exported = ''] = Handler.split('.');
    const nowhere = join(this.directory, 'none');
    const env = {
      ...Environment?.Variables,
      AWS_LAMBDA_FUNCTION_NAME: this.resource.name,
      AWS_REGION: parseArn(this.resource.arn).region,
      AWS_ENDPOINT_URL: this.host.awsUrl,
      AWS_ACCESS_KEY_ID: instance.id,
      AWS_SECRET_ACCESS_KEY: 'dev',
      // Nothing of the developer's own AWS setup may reach a function.
      AWS_CONFIG_FILE: nowhere,
      AWS_SHARED_CREDENTIALS_FILE: nowhere,
      AWS_EC2_METADATA_DISABLED: 'true',
    };
    const print = (output: string): void => {
      const outcome = instance.latest?.outcome;
      if (outcome === 'killed' || outcome === 'timeout') return;
      for (const text of output.split('\n')) if (text) this.host.events.emit('log', { functionName: this.name, text });
    };
    const surroundings = this.host.surroundings?.(instance.id) ?? {};
    return loadBundle(join(this.directory, `${file}.js`), env, print, surroundings)[exported] as Handler;
  }

  private report(message: string): void {
    const text = JSON.stringify({ level: 'ERROR', source: 'lambda', message });
    this.host.events.emit('log', { functionName: this.name, text });
  }
}
