import { VERSION } from '../../lambdas/domain/version';
import { findDeployment, TARGET_FLAGS } from './deployment/find';
import { readArguments, takeWord } from './shell/arguments';
import type { Command, Session } from './shell/command';
import { EXIT, type ExitCode, Failure, UsageError } from './shell/exit';
import { commandHelp, groupHelp } from './shell/help';
import type { Host } from './shell/host';
import { Terminal } from './shell/terminal';

type Group = { readonly commands: Readonly<Record<string, Command>> };

/** Loaded lazily, so that a command loads only its own SDK clients. */
const COMMANDS: Readonly<Record<string, { summary: string; load(): Promise<{ default: Command | Group }> }>> = {
  status: { summary: 'Show queues, lag, dead letters, troubled endpoints and alarms', load: () => import('./status') },
  trace: { summary: 'Show the whole life of a message', load: () => import('./trace') },
  diagnose: { summary: "Account for each of an application's messages", load: () => import('./diagnose/command') },
  pause: { summary: 'Stop sending an event type, an application or everything', load: () => import('./pause') },
  cancel: { summary: 'Withdraw messages that should not have been published', load: () => import('./cancel') },
  resume: { summary: 'End a pause', load: () => import('./resume') },
  messages: { summary: 'Find messages by type, tag, status and time', load: () => import('./messages') },
  dlq: { summary: 'List, show, replay, export and discard dead letters', load: () => import('./dlq') },
  'source-dlq': {
    summary: 'List, show, replay and discard events that a source did not store',
    load: () => import('./source-dlq'),
  },
  doctor: { summary: 'Check a deployment, and suggest fixes', load: () => import('./doctor') },
  publish: { summary: 'Publish messages from JSON or JSON Lines', load: () => import('./publish') },
  listen: { summary: 'Forward webhooks to a server on this machine', load: () => import('./listen/command') },
  reconcile: { summary: 'Find and send every missing delivery', load: () => import('./reconcile') },
  applications: { summary: 'Manage applications', load: () => import('./applications') },
  endpoints: { summary: 'Manage endpoints, and recover their deliveries', load: () => import('./endpoints') },
  'event-types': { summary: 'Keep the event types in an OpenAPI file', load: () => import('./event-types') },
  keys: { summary: 'Manage API keys', load: () => import('./keys') },
  audit: { summary: 'Show who changed what', load: () => import('./audit') },
  erase: { summary: "Erase one person's or one application's payloads", load: () => import('./erase') },
  reencrypt: { summary: 'Encrypt every stored secret with the current key', load: () => import('./reencrypt') },
  signature: { summary: "Work out a sender's signature format", load: () => import('./signature/command') },
  tasks: { summary: 'List and follow background tasks', load: () => import('./tasks') },
  'import-svix': { summary: 'Copy a Svix account to this service', load: () => import('./svix/command') },
  package: { summary: 'Write the stack for Terraform or CloudFormation', load: () => import('./package/command') },
  usage: { summary: "Show each application's messages and deliveries in a month", load: () => import('./usage') },
};

const DEV = { summary: 'Run the whole service on this machine' };

const LOCAL_FLAGS = {
  json: { help: 'print JSON, for scripts' },
  yes: { help: 'go ahead without asking', short: 'y' },
  help: { help: 'print this', short: 'h' },
} as const;
const COMMON_FLAGS = { ...TARGET_FLAGS, ...LOCAL_FLAGS };

export async function main(args: string[], host: Host): Promise<ExitCode> {
  const terminal = new Terminal(host);
  try {
    const code = await dispatch(args, host, terminal);
    return host.signal.aborted ? EXIT.interrupted : code;
  } catch (error) {
    if (host.stderr.isTTY) host.stderr.write('\r\u001b[K');
    if (host.signal.aborted) return EXIT.interrupted;
    if (error instanceof Failure) {
      terminal.note(...error.lines);
      return error.exitCode;
    }
    const { syscall, message, stack = message } = error as NodeJS.ErrnoException;
    terminal.note(...(syscall ? [message] : stack.split('\n')));
    return EXIT.failed;
  }
}

async function dispatch(given: string[], host: Host, terminal: Terminal): Promise<ExitCode> {
  if (given.length === 1 && ['--version', '-v', 'version'].includes(given[0] as string)) {
    terminal.print([VERSION]);
    return EXIT.done;
  }
  let args = given[0] === 'help' ? [...given.slice(1), '--help'] : given;
  const beforeDashes = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const wantsHelp = beforeDashes.includes('--help') || beforeDashes.includes('-h');
  const words: string[] = [];

  /** Returns the subcommand that the next word names, or undefined after printing the help. */
  function choose<Member extends { summary: string }>(members: Record<string, Member>, more = {}): Member | undefined {
    const help = groupHelp(['webhook-sender', ...words].join(' '), { ...members, ...more });
    const [word, rest] = takeWord(args, COMMON_FLAGS);
    if (word === undefined && wantsHelp) return void terminal.print(help);
    if (word === undefined) throw new UsageError(...help);
    if (!Object.hasOwn(members, word)) {
      const problem = word in more ? `${word} must come first.` : `There is no command ${JSON.stringify(word)}.`;
      throw new UsageError(problem, '', ...help);
    }
    words.push(word);
    args = rest;
    return members[word];
  }

  const chosen = (await choose(COMMANDS, { dev: DEV })?.load())?.default;
  const command = chosen && 'commands' in chosen ? choose(chosen.commands) : chosen;
  if (!command) return EXIT.done;
  const name = words.join(' ');
  const common = command.isLocal ? LOCAL_FLAGS : COMMON_FLAGS;
  if (wantsHelp) {
    terminal.print(commandHelp(name, command, common));
    return EXIT.done;
  }

  let input: ReturnType<typeof readArguments<typeof COMMON_FLAGS>>;
  try {
    input = readArguments(args, command, common as typeof COMMON_FLAGS);
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(...error.lines, `See: webhook-sender ${name} --help`) : error;
  }
  const { flags, argument } = input;
  const local = { host, terminal: new Terminal(host, flags) };
  if (command.isLocal) return (await command.run(local as Session, flags, argument)) ?? EXIT.done;
  const deployment = await findDeployment(flags, local);
  terminal.note(`Using ${deployment.label}.`);
  const session = { ...local, deployment, api: deployment.api };
  return (await command.run(session, flags, argument)) ?? EXIT.done;
}
