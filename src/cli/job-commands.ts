// The commands savepoint, suspend, resume and restore.
import { randomBytes } from 'node:crypto';
import { createInterface } from 'node:readline/promises';
import { APIS } from '../apis/index.ts';
import { PASSWORD_IN_LOCATION } from '../engines/flink/checks/lifecycle.ts';
import { isJobKind } from '../engines/flink/operations/adapter.ts';
import { describeRestore } from '../engines/flink/operations/consequences.ts';
import {
  pendingRestore,
  startRestore,
  startResume,
  type RestoreChoice,
} from '../engines/flink/operations/launch.ts';
import { isRunningWell } from '../engines/flink/operations/operation.ts';
import { startSavepoint } from '../engines/flink/operations/savepoint.ts';
import { startSuspend } from '../engines/flink/operations/suspend.ts';
import { messageOf } from '../kube/errors.ts';
import { KINDS } from '../operator/kinds.ts';
import { apiGroupOf, isSameKind } from '../schema/group-kind.ts';
import { redact } from '../schema/secrets/redact.ts';
import { hasPassword } from '../schema/secrets/secret-patterns.ts';
import { connected, parseReference, type ClusterFlags } from './connection.ts';
import { JobOperationClient, Unfinished, type Reply } from './job-operation-client.ts';
import { print, printResult, type OutputFormat } from './output.ts';
import { escapeControls, escapeControlsByLine } from './terminal.ts';

export interface RequestFlags extends ClusterFlags {
  output?: OutputFormat;
  waitSeconds: number;
  answerSeconds: number;
}

export interface RestoreFlags extends RequestFlags {
  from?: string;
  latest?: boolean;
  empty?: boolean;
  savepoint: boolean;
  again?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

type Verb = 'savepoint' | 'suspend' | 'resume' | 'restore';

interface CommandArgs {
  verb: Verb;
  text: string;
  flags: RequestFlags;
  interrupted: AbortSignal;
}

type Result = Reply | { outcome: 'DryRun'; message: string; steps: string[] };

const EXIT_CODES = { Done: 0, AlreadyDone: 0, DryRun: 0, Failed: 1, Pending: 2 };
const INTERRUPTED = 130;

const progress = (line: string): void => print(process.stderr, `${escapeControlsByLine(line)}\n`);
const nonce = (): string => randomBytes(4).toString('hex');

/** Returns the exit code. */
async function carryOut(
  { verb, text, flags, interrupted }: CommandArgs,
  work: (operations: JobOperationClient) => Promise<Result>,
): Promise<number> {
  const { kind, name } = parseReference(text, KINDS) ?? {};
  if (!kind || !name)
    throw new Error(
      `"${escapeControls(text)}" names no job; write it like flinkcluster/orders or flinkjob/orders`,
    );
  const { resource } = kind;
  const api = APIS.find(({ group }) => group === apiGroupOf(resource));
  const adapter = api?.kinds
    .filter(isJobKind)
    .find(({ definition }) => isSameKind(definition.resource, resource))?.operations;
  if (!adapter)
    throw new Error(
      `A ${resource.kind} has no savepoints; ${verb} is for a FlinkCluster, FlinkJob, FlinkDeployment or FlinkSessionJob`,
    );

  return connected(flags, async ({ client, namespace }) => {
    const target = { namespace, name };
    const result = await work(
      new JobOperationClient({ ...flags, client, resource, adapter, target, interrupted, progress }),
    ).catch((error: unknown): Reply => ({
      outcome: error instanceof Unfinished ? 'Pending' : 'Failed',
      message: redact([], messageOf(error)),
    }));
    const { outcome, message } = result;
    const reference = `${resource.kind.toLowerCase()}/${name}`;
    const code = EXIT_CODES[outcome];
    if (code > 0) progress(`error: ${reference}: ${message}`);
    if (flags.output) printResult({ kind: resource.kind, ...target, request: verb, ...result }, flags.output);
    else if (code === 0) {
      const credit = outcome === 'AlreadyDone' ? ' (this command changed nothing)' : '';
      print(process.stdout, `${escapeControls(`${reference} ${message}${credit}`)}\n`);
    }
    return code > 0 && interrupted.aborted ? INTERRUPTED : code;
  });
}

export function requestCommand(
  verb: Exclude<Verb, 'restore'>,
  text: string,
  flags: RequestFlags,
  interrupted: AbortSignal,
): Promise<number> {
  const open = { savepoint: startSavepoint, suspend: startSuspend, resume: startResume }[verb];
  return carryOut({ verb, text, flags, interrupted }, (operations) =>
    operations.ask((jobTarget) => open(jobTarget, nonce())),
  );
}

function choiceIn({ from, latest, empty }: RestoreFlags): RestoreChoice {
  if (latest) return { from: 'Latest' };
  if (empty) return { from: 'Empty' };
  if (from === undefined) throw new Error('say what to restore: --from PATH, --latest or --empty');
  if (hasPassword(from)) throw new Error(`--from: ${PASSWORD_IN_LOCATION}`);
  // An unset shell variable, or a path on this machine, must not cost the running job.
  if (!/^([a-z][a-z\d+.-]*:)?\/[^\p{Cc}]*\S$/iu.test(from))
    throw new Error(
      "--from must be a location as the job's pods see it, such as s3://bucket/savepoint-1a2b3c",
    );
  return { from: 'Savepoint', savepoint: from };
}

async function confirm(name: string, interrupted: AbortSignal): Promise<void> {
  if (!process.stdin.isTTY) throw new Error('Nothing was changed; with no terminal to ask at, add --yes');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const asked = terminal.question(`Type "${name}" to go on: `, { signal: interrupted }).catch(() => '');
  const typed = await Promise.race([asked, closed]);
  terminal.close();
  if (typed.trim() !== name) throw new Error('Nothing was changed');
}

async function restore(
  operations: JobOperationClient,
  choice: RestoreChoice,
  flags: RestoreFlags,
  interrupted: AbortSignal,
): Promise<Result> {
  const jobTarget = await operations.look();
  const { reference } = jobTarget;
  const options = { nonce: nonce(), isAgain: flags.again ?? false };
  const started = startRestore(jobTarget, choice, options);
  if (started.type === 'refused') throw new Error(started.message);
  const isUnderWay = pendingRestore(jobTarget, choice) !== undefined;
  const canSave = isRunningWell(jobTarget) && jobTarget.policy.upgradeFrom !== 'empty';
  const savesFirst = flags.savepoint && choice.from !== 'Latest' && canSave && !isUnderWay;
  const steps = isUnderWay
    ? ['wait for the same restore, which is under way']
    : describeRestore(jobTarget, choice, savesFirst);
  progress(
    [`Restoring ${reference} will:`, ...steps.map((step) => `  - ${escapeControls(step)}`)].join('\n'),
  );
  if (flags.dryRun) return { outcome: 'DryRun', message: 'is unchanged (dry run)', steps };
  if (!flags.yes && !isUnderWay) await confirm(reference.replace(/^.*\//, ''), interrupted);
  operations.startClock();

  if (savesFirst) {
    const { message } = await operations.ask(startSuspend).catch((error: Error) => {
      error.message += '\nNothing was restored; --no-savepoint restores without this savepoint';
      throw error;
    });
    progress(`${reference} ${message}`);
  }
  const { restorePoint, origin } = (await operations.look()).job;
  const wayBack = restorePoint?.type === 'Unchanged' ? undefined : restorePoint?.path;
  const checkpoints = origin?.witness?.directory;
  return operations
    .ask((now) =>
      now.job.id === jobTarget.job.id || isUnderWay
        ? startRestore(now, choice, options)
        : { type: 'refused', message: 'Another job has been launched meanwhile; nothing was restored' },
    )
    .catch((error: Error) => {
      if ((wayBack ?? checkpoints) && choice.from !== 'Latest')
        error.message += `\nThe job's state before this restore is in ${wayBack ?? `the newest checkpoint under ${checkpoints}`}`;
      if (savesFirst) error.message += '; if it is still suspended, "spillway resume" starts it from there';
      throw error;
    });
}

export function restoreCommand(text: string, flags: RestoreFlags, interrupted: AbortSignal): Promise<number> {
  const choice = choiceIn(flags);
  return carryOut({ verb: 'restore', text, flags, interrupted }, (operations) =>
    restore(operations, choice, flags, interrupted),
  );
}
