import { Annotations, CfnOutput } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import type { Distribution } from 'aws-cdk-lib/aws-cloudfront';
import type {
  Alarm,
  Dashboard,
  MathExpression,
  MathExpressionOptions,
  Metric,
  MetricOptions,
} from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { Settings } from '../../lambdas/domain/settings';
import { Api } from './api';
import { custodyFromProps } from './custody';
import { propsForDev } from './dev-props';
import { allowLogsAndAlarms } from './key-policy';
import { Monitoring } from './monitoring';
import type { AlarmName } from './monitoring/alarms';
import { isEssential, refuseMissing, refuseWithEssential } from './monitoring/essential';
import { IngestMonitoring } from './monitoring/ingest';
import { type LogMetrics, newDeadLetters, streamLag } from './monitoring/metrics';
import { type OutputName, type Outputs, outputDescription } from './output-names';
import { readLogo } from './portal-logo';
import type { WebhookSenderProps } from './props';
import { Queues } from './queues';
import { createLogGroup, type FunctionName, ServiceFunction } from './service-function';
import { RULES } from './setting-rules';
import { checked, networkFromProps, settingsFromProps } from './settings';
import type { SourceProps } from './sources/props';
import { Source, type SourceHost } from './sources/source';
import { Storage } from './storage';
import { addTransformFunction } from './transformations';
import { WIRING } from './wiring';

function mapValues<Key extends string, From, To>(
  record: Record<Key, From>,
  map: (key: Key, value: From) => To,
): Record<Key, To> {
  const entries = Object.entries<From>(record).map(([key, value]) => [key, map(key as Key, value)]);
  return Object.fromEntries(entries);
}

/** A webhook delivery service: an API to publish to, signed deliveries, retries, dead letters and emails. */
export class WebhookSender extends Construct {
  /** The server URL for a Svix client, without `/api/v1`. */
  readonly apiUrl: string;
  /** The server URL for requests that are signed with IAM: the gateway's own, as a signature covers the host. */
  readonly iamApiUrl: string;
  /** The API Gateway HTTP API. */
  readonly httpApi: HttpApi;
  /** In front of `httpApi`, if `webAclArn` is set. */
  readonly distribution?: Distribution;
  /** Holds the admin key. */
  readonly adminKeySecret: ISecret;
  /** Encrypts the endpoint secrets in `table`, so a backup of the table is of no use without it. */
  readonly encryptionKeySecret: ISecret;
  /** Holds the data. Its layout is not a public interface. */
  readonly table: ITable;
  /** Holds large payloads. */
  readonly payloadBucket: IBucket;
  /** Jobs for first attempts. */
  readonly deliveryQueue: IQueue;
  /** Jobs for retries. */
  readonly retryQueue: IQueue;
  /** Deliveries that were given up. */
  readonly deadLetterQueue: IQueue;
  /** Emails to be sent. */
  readonly noticeQueue: IQueue;
  /** Pages of background tasks. */
  readonly taskQueue: IQueue;
  /** Stream records that are processed separately from the stream. */
  readonly dispatchQueue: IQueue;
  /** Jobs that kept failing in the notice, task and dispatch queues. */
  readonly faultQueue: IQueue;
  /**
   * The Lambda functions: `api`, `dispatch`, `deliver`, `sweep`, `tasks` and `notify`.
   * With a VPC, a private receiver's security group must allow `functions.deliver.connections`.
   */
  readonly functions: Record<FunctionName, LambdaFunction>;
  /** The topic for alarms about the service's own faults. */
  readonly alarmTopic: ITopic;
  /** The topic for the alarm about tenants' endpoints. It is `alarmTopic` unless `endpointAlertEmail` or `endpointAlarmTopic` is set. */
  readonly endpointAlarmTopic: ITopic;
  /** By name. With `monitoring: 'essential'`, `ManyApplicationsFailing` and `MailFailing` throw if asked for. */
  readonly alarms: Record<AlarmName, Alarm>;
  /** The stack's outputs, by name. */
  readonly outputs: Outputs<CfnOutput>;
  private readonly api: Api;
  private readonly logMetrics: LogMetrics;
  private readonly fullDashboard?: Dashboard;
  /** Called for the first source, so that a stack with none gets nothing for them. */
  private readonly prepareSources: () => SourceHost & { scope: Construct };
  private sources?: SourceHost & { scope: Construct };

  constructor(scope: Construct, id: string, given: WebhookSenderProps = {}) {
    super(scope, id);
    const props = propsForDev(this, given);
    const logo = props.portalLogo === undefined ? undefined : readLogo(props.portalLogo);
    const settings = settingsFromProps(props, logo);
    const maxConcurrency = RULES.maxConcurrency(props.maxConcurrency ?? 200, 'maxConcurrency');
    const failingApplications = RULES.failingApplicationsThreshold(
      props.failingApplicationsThreshold ?? 5,
      'failingApplicationsThreshold',
    );
    const endpointAlertEmail = checked('endpointAlertEmail', props.endpointAlertEmail);
    const network = networkFromProps(props);
    const { kmsKey, logRetention, endpointAlarmTopic } = props;
    const custody = custodyFromProps(props);
    const logs = { ...custody, logRetention };
    this.warnAboutEmail(settings);
    if (kmsKey) allowLogsAndAlarms(this, kmsKey);

    const storage = new Storage(this, 'Storage', settings, { ...props, ...custody });
    const queues = new Queues(this, 'Queues', custody);
    const functions = mapValues(WIRING, (name) => {
      const functionId = name.charAt(0).toUpperCase() + name.slice(1);
      return new ServiceFunction(this, functionId, {
        name,
        // Every email is about an endpoint, so the operator's copy goes to `endpointAlertEmail` if that is set.
        settings: name === 'notify' ? { ...settings, alertEmail: endpointAlertEmail ?? settings.alertEmail } : settings,
        logo: name === 'api' ? logo : undefined,
        ...logs,
        // Only `deliver` calls receivers. The others stay outside the VPC, and avoid the NAT gateway's cost and
        // outages.
        network: name === 'deliver' ? network : undefined,
      });
    });
    this.api = new Api(this, 'Gateway', functions.api, props);
    for (const [name, fn] of Object.entries(functions)) {
      WIRING[name as FunctionName](fn, { settings, storage, queues, apiUrl: this.api.url, maxConcurrency });
    }
    if (settings.allowTransformations) addTransformFunction(this, functions, logs);
    const monitoring = new Monitoring(this, 'Monitoring', {
      httpApi: this.api.httpApi,
      table: storage.table,
      queues,
      functions,
      isEssential: isEssential(props),
      alertEmail: settings.alertEmail,
      endpointAlertEmail,
      endpointAlarmTopic,
      failingApplications,
      kmsKey,
    });

    this.prepareSources = () => {
      const logGroup = createLogGroup(this, 'IngestLogs', logs);
      const scope = new Construct(this, 'Sources');
      return {
        scope,
        settings,
        storage,
        maxConcurrency,
        ...custody,
        monitoring: new IngestMonitoring(monitoring, logGroup),
      };
    };

    this.apiUrl = this.api.url;
    this.iamApiUrl = this.api.httpApi.apiEndpoint;
    this.httpApi = this.api.httpApi;
    this.distribution = this.api.distribution;
    this.adminKeySecret = storage.adminKeySecret;
    this.encryptionKeySecret = storage.encryptionKeySecret;
    this.table = storage.table;
    this.payloadBucket = storage.payloadBucket;
    this.deliveryQueue = queues.delivery;
    this.retryQueue = queues.retry;
    this.deadLetterQueue = queues.deadLetter;
    this.noticeQueue = queues.notice;
    this.taskQueue = queues.task;
    this.dispatchQueue = queues.dispatch;
    this.faultQueue = queues.fault;
    this.functions = mapValues(functions, (_, { lambda }) => lambda);
    this.alarmTopic = monitoring.topics.service;
    this.endpointAlarmTopic = monitoring.topics.endpoints;
    this.alarms = monitoring.alarms;
    this.fullDashboard = monitoring.dashboard;
    this.logMetrics = monitoring.logMetrics;
    const output = (name: OutputName, value: string): CfnOutput =>
      new CfnOutput(this, name, { value, description: outputDescription(name) });
    const outputs = mapValues<Exclude<OutputName, 'IamApiUrl' | 'DashboardName'>, string, CfnOutput>(
      {
        ApiUrl: this.apiUrl,
        AdminKeySecretArn: storage.adminKeySecret.secretArn,
        DeadLetterQueueUrl: queues.deadLetter.queueUrl,
        DeliveryQueueUrl: queues.delivery.queueUrl,
        RetryQueueUrl: queues.retry.queueUrl,
        NoticeQueueUrl: queues.notice.queueUrl,
        TaskQueueUrl: queues.task.queueUrl,
        DispatchQueueUrl: queues.dispatch.queueUrl,
        FaultQueueUrl: queues.fault.queueUrl,
        TableName: storage.table.tableName,
        AlarmTopicArn: this.alarmTopic.topicArn,
        ...(monitoring.dashboard && { DashboardName: monitoring.dashboard.dashboardName }),
        ApiFunctionName: this.functions.api.functionName,
      },
      output,
    );
    this.outputs = refuseMissing<OutputName, CfnOutput>('outputs', outputs, ['DashboardName']);
    if (this.distribution) this.outputs.IamApiUrl = output('IamApiUrl', this.iamApiUrl);
  }

  /** The CloudWatch dashboard. It throws with `monitoring: 'essential'`, which has none. */
  get dashboard(): Dashboard {
    return this.fullDashboard ?? refuseWithEssential('dashboard');
  }

  /** Publishes the events of an EventBridge rule, SNS topic, SQS queue or DynamoDB table. A new `id` means new queues. */
  addSource(id: string, props: SourceProps): Source {
    this.sources ??= this.prepareSources();
    return new Source(this.sources.scope, id, props, this.sources);
  }

  /** Lets a role publish to any application with no key, by signing requests to `iamApiUrl` + `/iam/api/v1/...`. */
  grantPublish(grantee: IGrantable): Grant {
    return this.api.grantPublish(grantee);
  }

  /** Attempts that got a 2xx. */
  metricDelivered(options?: MetricOptions): Metric {
    return this.logMetrics.feed('Delivered', options);
  }

  /** Attempts that did not get a 2xx. */
  metricFailedAttempts(options?: MetricOptions): Metric {
    return this.logMetrics.feed('FailedAttempts', options);
  }

  /** The milliseconds that an attempt took, by default the 99th percentile. */
  metricAttemptLatency(options?: MetricOptions): Metric {
    return this.logMetrics.feed('AttemptLatency', options);
  }

  /** Deliveries that were parked to wait for an endpoint's circuit breaker or rate limit. */
  metricParked(options?: MetricOptions): Metric {
    return this.logMetrics.feed('Parked', options);
  }

  /** Deliveries that ended as failed. */
  metricGivenUp(options?: MetricOptions): Metric {
    return this.logMetrics.feed('GivenUp', options);
  }

  /** Applications with an endpoint that began to fail in the last 15 minutes. */
  metricApplicationsFailing(options?: MetricOptions): Metric {
    return this.logMetrics.feed('ApplicationsFailing', options);
  }

  /** Emails that will never be sent. */
  metricMailFailures(options?: MetricOptions): Metric {
    return this.logMetrics.feed('MailFailures', options);
  }

  /** Failures in the service itself or in AWS, as opposed to failures of endpoints. */
  metricFaults(options?: MetricOptions): Metric {
    return this.logMetrics.feed('Faults', options);
  }

  /** Arrivals in the dead-letter queue, however they got there. */
  metricDeadLetters(options: MathExpressionOptions = {}): MathExpression {
    return newDeadLetters(this.deadLetterQueue).with(options);
  }

  /** The milliseconds by which `dispatch` is behind the table. */
  metricStreamLag(options?: MetricOptions): Metric {
    return streamLag(this.functions.dispatch, options);
  }

  private warnAboutEmail({ senderEmail, alertEmail }: Settings): void {
    if (senderEmail === undefined) {
      Annotations.of(this).addWarningV2(
        'cdk-webhook-sender:senderEmail',
        'senderEmail is not set, so nobody gets an email when an endpoint fails or is disabled. ' +
          'Set it to an address that is verified in SES.',
      );
    }
    if (alertEmail === undefined) {
      Annotations.of(this).addWarningV2(
        'cdk-webhook-sender:alertEmail',
        "alertEmail is not set, so no operator is notified of alarms or dead letters. Set it to your on-call's address.",
      );
    }
  }
}
