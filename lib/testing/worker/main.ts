// The entry point of the service's thread.
import { Console } from 'node:console';
import { createWriteStream } from 'node:fs';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { SECOND } from '../../../lambdas/domain/time';
import { withoutAwsResources } from '../../dev/context';
import { DEV_DEFAULTS } from '../../dev/defaults';
import type { Synthesized } from '../../dev/template';
import { Engine } from '../engine/engine';
import { skipIdleSweeps } from '../engine/idle-sweeps';
import { outageSteps } from '../engine/outage-steps';
import type { Receiver } from '../engine/receiver';
import { sourceDeadLetters } from '../engine/source-dead-letters';
import { Channel } from './channel';
import type { ServiceCalls, ThreadCalls } from './protocol';

/** Long enough for the next test of a file to start its service. */
const IDLE_MS = 5 * SECOND;

// Nothing reads this thread's own streams, and an emulator's fault must still be seen.
globalThis.console = new Console(createWriteStream('', { fd: 2 }));

const time: Float64Array = workerData;
const stacks = new Map<string, Synthesized>();
const receivers = new Map<string, Receiver>();
let engine: Engine;
let idleTimer: NodeJS.Timeout | undefined;

async function defaultStack(settings: Record<string, unknown>): Promise<Synthesized> {
  const key = JSON.stringify(settings);
  const context = { ...DEV_DEFAULTS, ...withoutAwsResources(settings) };
  const stack = stacks.get(key) ?? (await import('../../dev/synth')).synthesize(context);
  stacks.set(key, stack);
  return stack;
}

const test: Channel<ServiceCalls, ThreadCalls> = new Channel<ServiceCalls, ThreadCalls>(parentPort as MessagePort, {
  async start({ stack, settings, startAt, seed }) {
    clearTimeout(idleTimer);
    engine = await Engine.start(stack ?? (await defaultStack(settings)), {
      startAt,
      seed,
      onTime: (clock) => time.fill(clock.now()),
    });
    skipIdleSweeps(engine.runtime);
    return { outputs: engine.runtime.outputs, region: engine.runtime.deployment.region };
  },
  request: ({ method, path, body, options }) => engine.request(method, path, body, options),
  async listen() {
    const receiver = await engine.receiver(({ at, method, path, headers, body }, nth) => {
      const url = new URL(receiver.url).origin + path;
      const arrival = { at, method, url, headers, body: body.toString(), nth };
      return test.call('respond', { receiver: receiver.url, arrival });
    });
    receivers.set(receiver.url, receiver);
    return receiver.url;
  },
  closeReceiver: async (url) => receivers.get(url)?.close(),
  advance: ({ ms, stepMs = outageSteps(engine) }) => engine.advance(ms, { stepMs }),
  until: ({ stepMs = outageSteps(engine), ...rest }) => engine.until(() => test.call('holds'), { ...rest, stepMs }),
  deadLetters: () => engine.deadLetters(),
  redrive: () => engine.redrive(),
  sourceDeadLetters: (id) => sourceDeadLetters(engine.runtime, id),
  emails: () => engine.emails(),
  logs: () => engine.logs,
  notices: () => engine.notices,
  async stop() {
    receivers.clear();
    await engine.stop();
    idleTimer = setTimeout(() => test.call('idle'), IDLE_MS);
  },
});
