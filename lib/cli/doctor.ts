import { SECOND } from '../../lambdas/domain/time';
import { type Examination, runBasicChecks } from './checks/basic';
import { type Result, resultLines } from './checks/check';
import { examineFully } from './checks/full/examine';
import { FULL_FLAGS } from './checks/full/flags';
import { printReport } from './checks/full/report';
import { type Service, TestApplication } from './checks/test-application';
import { once } from './checks/waiting';
import { stackOf } from './deployment/deployment';
import { listResources } from './deployment/resources';
import { command } from './shell/command';
import { UsageError, verdict } from './shell/exit';
import { numberFlag, textFlag } from './shell/values';

const TIMEOUT_SECONDS = 120;

async function examine(examination: Examination): Promise<Result[]> {
  const { application, terminal, host } = examination;
  const results = await runBasicChecks(examination);
  for (const { detail, fix } of await application.remove()) terminal.note(detail, `To clean up: ${fix}`);
  host.signal.throwIfAborted();
  const shown = results.map(({ publicDetail: _, ...result }) => result);
  terminal.result(shown, () => resultLines(shown));
  return results;
}

export default command({
  summary:
    'Send a real message through the deployment, check what email, alarms and publishing need, and suggest fixes',
  details: [
    'Run it after a deploy, and with --full before you go live. It deletes the test application that it creates.',
    'What each check needs to pass: docs/reference/commands.md#the-checks-of-doctor',
  ],
  flags: {
    receiver: textFlag('URL', "send the test message there, not to the deployment's own API"),
    timeout: numberFlag('SECONDS', `how long to wait for it, and for each step of --full (default ${TIMEOUT_SECONDS})`),
    full: { help: 'also test retries, dead letters, email, metrics and the gateway, in about 17 minutes' },
    ...FULL_FLAGS,
  },
  async run(session, { receiver, timeout = TIMEOUT_SECONDS, full, only, skip, email }) {
    const { api, deployment } = session;
    if (!full && (only || skip || email)) throw new UsageError('--only, --skip and --email need --full.');
    const { apiUrl, settings, version } = await api.get<Service>('/service');
    const service = { apiUrl, settings, version };
    const examination: Examination = {
      ...session,
      ...service,
      receiver,
      timeoutMs: timeout * SECOND,
      application: new TestApplication(full ? api.patient().oneAtATime() : api, service),
      resources: once(async () => listResources(stackOf(deployment))),
    };
    const results = await (full ? examineFully(examination, { only, skip, email }) : examine(examination));
    if (full) printReport(examination, results);
    const has = (wanted: Result['result']): boolean => results.some(({ result }) => result === wanted);
    return verdict(has('fail'), has('unseen'));
  },
});
