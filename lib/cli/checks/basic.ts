import { type Stack, stackOf } from '../deployment/deployment';
import type { Resource } from '../deployment/resources';
import { ALIGN_VERSIONS, versionDifference } from '../deployment/version';
import type { Session } from '../shell/command';
import { checkAlarms } from './alarms';
import { type Finding, failedOrUnseen, NOT_ON_DEV, ok, type Result, skipped, unseen } from './check';
import { checkConcurrency } from './concurrency';
import { checkContacts } from './contacts';
import { checkDelivery } from './delivery';
import { checkSandbox, checkSender } from './email';
import type { Bench } from './probe';
import type { Service } from './test-application';

/** What the checks of one run of `doctor` share. */
export interface Examination extends Session, Bench, Service {
  readonly receiver?: string;
  resources(): Promise<Resource[]>;
}

function checkVersion({ version }: Service): Finding {
  const detail = versionDifference(version);
  return detail
    ? { result: 'warn', detail, fix: ALIGN_VERSIONS }
    : ok(`The stack and this command are both ${version}.`);
}

/** The checks that every run makes. After Ctrl-C, it returns those that had ended. */
export async function runBasicChecks(examination: Examination): Promise<Result[]> {
  const { deployment, host, terminal, settings, receiver, resources } = examination;
  const onAws = async (check: (stack: Stack) => Promise<Finding>): Promise<Finding> =>
    deployment.stack?.emulatorUrl ? skipped(NOT_ON_DEV) : check(stackOf(deployment));
  const sleep = (ms: number): Promise<void> => {
    terminal.progress('Waiting for the test message to arrive');
    return host.sleep(ms);
  };

  const checks: Record<string, () => Promise<Finding>> = {
    delivery: () => checkDelivery({ ...examination, host: { ...host, sleep } }, receiver).catch(failedOrUnseen),
    sender: () => onAws((stack) => checkSender(stack, settings.senderEmail)),
    sandbox: () => onAws(checkSandbox),
    alarms: () => onAws(async (stack) => checkAlarms(stack, await resources())),
    concurrency: () => onAws(async (stack) => checkConcurrency(stack, await resources())),
    contacts: () => checkContacts(examination),
    version: async () => checkVersion(examination),
  };
  const results: Result[] = [];
  for (const [check, run] of Object.entries(checks)) {
    const finding = await run().catch(unseen);
    if (host.signal.aborted) break;
    results.push({ check, ...finding });
  }
  return results;
}
