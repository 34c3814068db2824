// Runs a migration, or its undo: reads the cluster, checks it, does one stage, and begins again until none is left.
import { join } from 'node:path';
import { blocker } from '../contracts/former-operator.ts';
import { messageOf } from '../kube/errors.ts';
import { redact } from '../schema/secrets/redact.ts';
import { planFiles, readBackup, writeFiles } from './backup.ts';
import { isRunning, planStart } from './deployments.ts';
import { about, referenceTo } from './model.ts';
import type { Migration, Note, Observation, Plan, Step } from './model.ts';
import { observe, type Clients } from './observe.ts';
import { perform } from './perform.ts';
import { planMigration } from './plan.ts';
import { planUndo } from './undo-plan.ts';

export interface RunOptions {
  directory: string;
  isDryRun: boolean;
  waitSeconds: number;
  report(this: void, line: string): void;
}

/** A resource can appear while a stage runs, so a stage may have to run again. */
const MAX_ROUNDS = 8;

function* checkRequest({ named }: Migration, { kinds, saved, forbidden }: Observation): Generator<Note> {
  const isElsewhere = kinds.some(({ crd }) =>
    saved.some(
      (each) => crd && referenceTo(each) === referenceTo(crd) && each.metadata.uid !== crd.metadata.uid,
    ),
  );
  if (isElsewhere) yield* about('--directory', blocker("holds another cluster's backup; give another"));
  if (forbidden.length > 0)
    yield* about('your account', blocker(`may not ${forbidden.join(', ')}; use an administrator's`));
  const references = kinds.flatMap(({ objects }) => objects.map((each) => referenceTo(each).toLowerCase()));
  for (const reference of named.skipped)
    if (!references.includes(reference.toLowerCase()))
      yield* about(`--skip ${reference}`, blocker('there is no such resource; write KIND/NAMESPACE/NAME'));
}

function planFor(migration: Migration, seen: Observation): Plan {
  const { notes, stages } = (migration.isUndo ? planUndo : planMigration)(migration, seen);
  const objects = new Map(
    seen.kinds.flatMap((kind) => kind.objects.map((each) => [referenceTo(each), each])),
  );
  const redacted = notes.map((note) => ({
    ...note,
    message: redact([objects.get(note.subject)], note.message),
  }));
  return { notes: [...checkRequest(migration, seen), ...redacted], stages };
}

async function performAll(steps: Step[], clients: Clients, options: RunOptions): Promise<void> {
  for (const { summary, requests } of steps) {
    options.report(summary);
    for (const request of requests)
      await perform(request, clients, options.waitSeconds).catch((cause: unknown) => {
        throw new Error(`cannot ${summary}: ${messageOf(cause)}. Repeat the command to go on`, { cause });
      });
  }
}

/**
 * Returns whether the check passed. If it fails just after the operator was stopped, the operator is started again,
 * since it has something to finish.
 */
export async function migrate(migration: Migration, clients: Clients, options: RunOptions): Promise<boolean> {
  const { directory, report } = options;
  const said = new Set<string>();
  const reportOnce = (line: string): void => {
    if (!said.has(line)) report(line);
    said.add(line);
  };
  let justStopped: (string | undefined)[] = [];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const seen = await observe(clients, migration, await readBackup(directory));
    const { notes, stages } = planFor(migration, seen);
    const { deployments } = seen.operator;
    for (const { severity, subject, message } of notes)
      reportOnce(`${severity === 'blocker' ? 'error' : 'note'}: ${subject}: ${message}`);

    if (notes.some(({ severity }) => severity === 'blocker')) {
      const restarted = deployments.filter(({ metadata }) => justStopped.includes(metadata.uid));
      await performAll(planStart(migration, restarted), clients, options);
      report(
        round === 0 ? 'The check failed, and nothing was changed.' : 'The check failed when it was repeated.',
      );
      if (restarted.length === 0 && !migration.isUndo && planStart(migration, deployments).length > 0)
        report('The other operator is stopped. Repeat this to go on, or add --undo to start it again.');
      return false;
    }
    const stage = stages.find((steps) => steps.length > 0);
    // An operator with its own API server leaves only the files, so they are written after its stop too.
    const needsFiles = !migration.isUndo && (stage ?? migration.operator.toManifest);
    const files = needsFiles ? planFiles(migration, seen) : {};
    for (const name of Object.keys(files))
      reportOnce(`${options.isDryRun ? 'would ' : ''}write ${join(directory, name)}`);
    if (!stage && round === 0) report('There is nothing left to do.');
    if (options.isDryRun) {
      for (const { summary } of stages.flat()) report(`would ${summary}`);
      return true;
    }
    if (needsFiles) await writeFiles(directory, files);
    if (!stage) return true;
    await performAll(stage, clients, options);
    justStopped =
      round === 0 && !migration.isUndo
        ? deployments.filter(isRunning).map(({ metadata }) => metadata.uid)
        : [];
  }
  throw new Error(
    'something keeps undoing these steps, such as a GitOps tool or a running operator; stop it',
  );
}
