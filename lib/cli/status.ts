import type { z } from 'zod/mini';
import type { HealthOut } from '../../lambdas/api/endpoints/health-routes';
import type { PauseOut } from '../../lambdas/api/pauses/routes';
import { isArn } from '../../lambdas/domain/aws/arn';
import type { Ages } from '../dev/ages';
import { LOOK_BACK_MINUTES, readAges, readDevAges } from './deployment/ages';
import { type Stack, stackOf } from './deployment/deployment';
import { missingAlarms, missingFinding, missingMetricFilters, RESTORE_MISSING } from './deployment/missing';
import { type Depth, queueName, readDepth, sqsClient } from './deployment/queues';
import { type Alarm, listResources, type Resource, readAlarms } from './deployment/resources';
import { versionName } from './deployment/version';
import { stillPaused } from './pause';
import { command, type Session } from './shell/command';
import { Failure, verdict } from './shell/exit';
import { brief, count, duration, table, when } from './shell/format';

const QUEUES = {
  delivery: 'DeliveryQueueUrl',
  retry: 'RetryQueueUrl',
  dispatch: 'DispatchQueueUrl',
  task: 'TaskQueueUrl',
  notice: 'NoticeQueueUrl',
  fault: 'FaultQueueUrl',
  'dead-letter': 'DeadLetterQueueUrl',
} as const;

const LAGGING_SECONDS = 5 * 60;
/** Longer than the longest delay that a job can be sent with. */
const AGEING_SECONDS = 20 * 60;
const SHOWN_ENDPOINTS = 30;

interface Place {
  readonly name: string;
  /** Set for a source's queues. */
  readonly source?: string;
}

type Queue = Depth & Place & { oldestSeconds: number | null };
type Troubled = z.output<typeof HealthOut> & { appId: string; appUid: string | null; endpointId: string; url: string };

/** A field is null if it could not be read; `unseen` says why. */
interface Status {
  readonly version: string | null;
  readonly queues: Queue[] | null;
  readonly streamLagSeconds: number | null;
  /** Of each source that reads a table. */
  readonly sourceStreams: { source: string; lagSeconds: number | null }[];
  readonly deadLetters: number | null;
  readonly endpoints: Troubled[] | null;
  readonly pauses: PauseOut[] | null;
  readonly alarms: Alarm[] | null;
  /** What the stack lists and CloudWatch does not have. */
  readonly missingAlarms: string[] | null;
  readonly missingMetricFilters: string[] | null;
  readonly unseen: { what: string; why: string }[];
}

const messageCount = ({ ready, inFlight }: Depth): number => ready + inFlight;

function queuesOf({ outputs, sources }: Stack): (Place & { url: string })[] {
  return [
    ...Object.entries(QUEUES).map(([name, output]) => ({ name, url: outputs[output] })),
    ...sources.flatMap(({ name: source, givenQueueUrl, queueUrl, deadLetterQueueUrl }) => [
      { name: 'events', source, url: givenQueueUrl ?? queueUrl },
      ...(givenQueueUrl ? [{ name: 'replays', source, url: queueUrl }] : []),
      { name: 'dead-letter', source, url: deadLetterQueueUrl },
    ]),
  ];
}

const labelOf = ({ name, source }: Place): string => (source ? `${source} ${name}` : name);

async function readStatus({ deployment, api }: Session): Promise<Status> {
  const unseen: Status['unseen'] = [];
  async function part<Part>(what: string, read: () => Promise<Part>): Promise<Part | null> {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      unseen.push({ what, why: error.message });
      return null;
    }
  }
  let listed: Promise<Resource[]> | undefined;
  const resources = (): Promise<Resource[]> => (listed ??= listResources(stackOf(deployment)));
  const emulatorUrl = deployment.stack?.emulatorUrl;
  const urls = (): string[] => queuesOf(stackOf(deployment)).map(({ url }) => url);

  const [version, depths, ages, endpoints, pauses, alarms, filters] = await Promise.all([
    part('the version', async () => versionName((await api.get<{ version?: string }>('/service')).version)),
    part('queue depths and dead letters', () => {
      const sqs = sqsClient(stackOf(deployment));
      return Promise.all(
        queuesOf(stackOf(deployment)).map(async ({ url, ...place }) => {
          const read = (): Promise<Depth> => readDepth(sqs, url);
          // A source's queue can be another team's, which on-call may not read.
          const depth = await (place.source ? part(`the ${labelOf(place)} queue`, read) : read());
          return depth ? [{ url, place, depth }] : [];
        }),
      );
    }),
    part<Ages>('queue ages and stream lag', async () =>
      emulatorUrl ? readDevAges(emulatorUrl) : readAges(stackOf(deployment), urls().map(queueName), await resources()),
    ),
    part('troubled endpoints', () => api.list<Troubled>('/troubled-endpoints')),
    // A deployment of release 0.2 has no such route.
    part('pauses', async () => (await api.find<{ data: PauseOut[] }>('/pause'))?.data ?? []),
    part('alarms', async () => (emulatorUrl ? [] : readAlarms(stackOf(deployment), await resources()))),
    part('metric filters', async () =>
      emulatorUrl ? [] : missingMetricFilters(stackOf(deployment), await resources()),
    ),
  ]);
  if (!depths && !endpoints) throw new Failure(...unseen.map(({ what, why }) => `Could not see ${what}. ${why}`));

  const queues = depths?.flat().map(({ url, place, depth }) => ({
    ...place,
    ...depth,
    oldestSeconds: messageCount(depth) > 0 ? (ages?.queueAgeSeconds[queueName(url)] ?? null) : null,
  }));
  const dlq = queues?.find(({ name, source }) => name === 'dead-letter' && !source);
  const streamLagSeconds = ages?.streamLagSeconds ?? null;
  const sourceStreams = (deployment.stack?.sources ?? []).flatMap(({ name: source, stream }) =>
    stream ? [{ source, lagSeconds: ages?.readerLagSeconds[stream.functionName] ?? null }] : [],
  );
  const deadLetters = dlq ? messageCount(dlq) : null;
  const missing = {
    missingAlarms: alarms && (emulatorUrl ? [] : missingAlarms(await resources(), alarms)),
    missingMetricFilters: filters,
  };
  const lags = { streamLagSeconds, sourceStreams };
  return { version, queues: queues ?? null, ...lags, deadLetters, endpoints, pauses, alarms, ...missing, unseen };
}

function queueFinding(queue: Queue): string | false {
  const { name, source, oldestSeconds } = queue;
  const held = messageCount(queue);
  if (name === 'dead-letter' && source) {
    const advice = `See: webhook-sender source-dlq list --source ${source}`;
    return held > 0 && `The source ${source} could not store ${count(held, 'event')}. ${advice}`;
  }
  if (name === 'dead-letter') return held > 0 && `${count(held, 'dead letter')}. See: webhook-sender dlq list`;
  if (name === 'fault') {
    return held > 0 && `The fault queue holds ${count(held, 'job')} that the service itself kept failing on.`;
  }
  const age = oldestSeconds ?? 0;
  const what = source ? 'event' : 'job';
  return age > AGEING_SECONDS && `The oldest ${what} in the ${labelOf(queue)} queue is ${duration(age)} old.`;
}

function stuckFindings(stuck: readonly Troubled[]): string[] {
  const shown = stuck.slice(0, SHOWN_ENDPOINTS).map(({ appId, endpointId, unreadMessageId }) => {
    const command = (name: string): string => `webhook-sender endpoints ${name} ${endpointId} --app ${appId}`;
    const cause = unreadMessageId ? 'every key waits for a message that cannot be read' : 'it has held keys';
    const free = unreadMessageId
      ? `To go on without it: ${command('skip')} --message ${unreadMessageId}`
      : `To free them: ${command('recover')}, or ${command('skip')} --message <id>`;
    return `The endpoint ${endpointId} is stuck: ${cause}. See: ${command('held')}. ${free}`;
  });
  const more = stuck.length - shown.length;
  return more > 0 ? [...shown, `${count(more, 'more endpoint is', 'more endpoints are')} stuck.`] : shown;
}

function findings(status: Status): string[] {
  const { queues, streamLagSeconds, endpoints, alarms } = status;
  const missing = missingFinding(status.missingAlarms, status.missingMetricFilters);
  const disabled = endpoints?.filter(({ state }) => state === 'disabled').length ?? 0;
  const stuck = endpoints?.filter(({ state }) => state === 'stuck') ?? [];
  const failing = (endpoints?.length ?? 0) - disabled - stuck.length;
  const lag = streamLagSeconds ?? 0;
  return [
    ...(status.pauses ?? []).map(stillPaused),
    ...(alarms ?? []).map(
      ({ name, state, description }) => state === 'ALARM' && `Alarm ${name}: ${brief(description, 1024)}`,
    ),
    missing !== undefined && `${missing} ${RESTORE_MISSING}`,
    lag > LAGGING_SECONDS && `The stream is ${duration(lag)} behind, and so are new deliveries.`,
    ...status.sourceStreams.map(
      ({ source, lagSeconds }) =>
        lagSeconds !== null &&
        lagSeconds > LAGGING_SECONDS &&
        `The source ${source} is ${duration(lagSeconds)} behind its table's stream, whose records expire after 24 hours.`,
    ),
    ...(queues ?? []).map(queueFinding),
    failing > 0 && `${count(failing, 'endpoint is', 'endpoints are')} failing.`,
    ...stuckFindings(stuck),
    disabled > 0 &&
      `${count(disabled, 'endpoint is', 'endpoints are')} disabled. Once one is fixed: webhook-sender endpoints enable-and-recover <endpoint> --app <app>`,
  ].filter((finding) => finding !== false);
}

const lagText = (seconds: number | null): string =>
  seconds === null ? `unknown, as no record was read in ${LOOK_BACK_MINUTES} minutes` : duration(seconds);

function lines(status: Status, attention: string[], isDev: boolean): string[] {
  const { queues, streamLagSeconds: lag, endpoints, alarms, unseen } = status;
  const sections = [
    status.version !== null && [`Version: ${status.version}`],
    queues &&
      table(queues, {
        queue: labelOf,
        ready: ({ ready }) => ready,
        'in flight': ({ inFlight }) => inFlight,
        delayed: ({ delayed }) => delayed,
        oldest: ({ oldestSeconds }) => (oldestSeconds === null ? null : duration(oldestSeconds)),
      }),
    !unseen.some(({ what }) => what.includes('stream lag')) && [
      `Stream lag: ${lagText(lag)}`,
      ...status.sourceStreams.map(({ source, lagSeconds }) => `Stream lag of ${source}: ${lagText(lagSeconds)}`),
    ],
    endpoints && [
      'Failing, stuck and disabled endpoints:',
      ...table(
        endpoints.slice(0, SHOWN_ENDPOINTS),
        {
          application: ({ appUid, appId }) => appUid ?? appId,
          endpoint: ({ endpointId }) => endpointId,
          state: ({ state }) => state,
          since: ({ state, disabledAt, stuckSince, failingSince }) =>
            when(state === 'stuck' ? stuckSince : (disabledAt ?? failingSince)),
          url: ({ url }) => (isArn(url) ? url : brief(url, 60)),
          'last error': ({ lastError, disabledExplanation }) => brief(lastError ?? disabledExplanation),
        },
        '  ',
      ),
      ...(endpoints.length > SHOWN_ENDPOINTS ? [`  ${endpoints.length - SHOWN_ENDPOINTS} more are in --json.`] : []),
    ],
    isDev
      ? ['Alarms: dev has none.']
      : alarms && [
          'Alarms:',
          ...table(
            alarms,
            { state: ({ state }) => state, since: ({ since }) => when(since), name: ({ name }) => name },
            '  ',
          ),
        ],
    unseen.length > 0 && unseen.map(({ what, why }) => `Could not see ${what}. ${why}`),
    attention.length > 0
      ? ['Needs attention:', ...attention.map((finding) => `  ${finding}`)]
      : [unseen.length > 0 ? 'Nothing is wrong in what could be seen.' : 'Nothing needs attention.'],
  ];
  return sections.flatMap((section) => (section ? ['', ...section] : [])).slice(1);
}

export default command({
  summary: 'Show the version, pauses, queue depths and ages, stream lag, dead letters, troubled endpoints, and alarms',
  details: [
    'It exits with 3 for a firing alarm, a deleted alarm or metric filter, a failing, stuck or disabled endpoint,',
    '  anything in a dead-letter or fault queue, a stream over 5 minutes behind, or a job older than 20 minutes.',
    'On AWS, ages and lag come from CloudWatch and are a few minutes old.',
    'What to do about each finding: docs/troubleshooting.md',
  ],
  async run(session) {
    const status = await readStatus(session);
    const attention = findings(status);
    const isDev = session.deployment.stack?.emulatorUrl !== undefined;
    session.terminal.result({ ...status, attention }, () => lines(status, attention, isDev));
    return verdict(attention.length > 0, status.unseen.length > 0);
  },
});
