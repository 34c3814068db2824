// `spillway migrate`: picks the operator that is named, and says what is left for the user to do.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { APIS } from '../apis/index.ts';
import type { Api } from '../contracts/api.ts';
import { karmada, KARMADA_KINDS } from '../fleet/former-operator.ts';
import { migrate } from '../migrate/migrate.ts';
import type { Migration } from '../migrate/model.ts';
import { isOptIn } from '../operator/api-selection.ts';
import { definitionsOf } from '../operator/kinds.ts';
import { connected, type ClusterFlags } from './connection.ts';
import { print } from './output.ts';
import { printable } from './validate-manifests.ts';

export interface MigrateFlags extends ClusterFlags {
  dryRun?: boolean;
  undo?: boolean;
  directory?: string;
  deployment?: string[];
  webhook?: string[];
  skip?: string[];
  alreadyStopped?: boolean;
  waitSeconds: number;
  hostKubeconfig?: string;
  hostContext?: string;
}

type Source = Pick<Migration, 'operator' | 'kinds' | 'companions'> & { api?: Api };

async function listSources(): Promise<Source[]> {
  const sources: Source[] = [];
  for (const api of APIS) {
    const operator = await api.formerOperator?.();
    const others = APIS.filter((each) => each !== api && each.engine === api.engine && !isOptIn(each));
    if (operator)
      sources.push({ api, operator, kinds: definitionsOf([api]), companions: definitionsOf(others) });
  }
  return [...sources, { operator: karmada, kinds: KARMADA_KINDS, companions: [] }];
}

function nextSteps({ api, operator }: Source, directory: string): string[] {
  if (!api) return operator.nextSteps;
  const values = join(directory, 'values.yaml');
  const flags = [
    `--set engines.${api.engine}=true,crds.install=false`,
    isOptIn(api) && `--set 'apis={${api.name}}'`,
    existsSync(values) && `--values ${values}`,
  ];
  return [
    `Install or upgrade Spillway's chart with ${flags.filter(Boolean).join(' ')}, and watch spillway status -A.`,
    ...(api.engine === 'flink'
      ? []
      : ['A new install that is to run no Flink also needs engines.flink=false.']),
    ...operator.nextSteps,
    `Keep ${directory} for --undo. It may hold passwords.`,
    `Later, delete the objects of ${operator.title} one by one. An uninstall may delete a CRD, and with it every workload.`,
  ];
}

const report = (line: string): void => print(process.stdout, `${printable(line)}\n`);

/** Returns the exit code. */
export async function migrateCommand(name: string | undefined, flags: MigrateFlags): Promise<number> {
  const sources = await listSources();
  const source = sources.find(({ operator }) => operator.name === name);
  if (!source) {
    const choices = sources.map(({ operator }) => `\n  ${operator.name.padEnd(16)}${operator.title}`);
    throw new Error(`name the operator to move from:${choices.join('')}`);
  }
  const { directory = `spillway-migration-${name}`, dryRun: isDryRun = false, waitSeconds } = flags;
  const migration: Migration = {
    ...source,
    isUndo: flags.undo ?? false,
    named: { deployments: flags.deployment ?? [], webhooks: flags.webhook ?? [], skipped: flags.skip ?? [] },
    isAlreadyStopped: flags.alreadyStopped ?? false,
  };
  const { hostKubeconfig, hostContext } = flags;
  if ((hostKubeconfig || hostContext) && !source.operator.toManifest)
    throw new Error(
      `${source.operator.title} runs beside its resources; leave out --host-kubeconfig and --host-context`,
    );
  const hostFlags = hostKubeconfig
    ? { kubeconfig: hostKubeconfig, context: hostContext }
    : { ...flags, context: hostContext ?? flags.context };

  const hasPassed = await connected(flags, ({ client }) =>
    connected(hostFlags, ({ client: host }) =>
      migrate(migration, { client, host }, { directory, isDryRun, waitSeconds, report }),
    ),
  );
  if (!hasPassed) return 1;
  if (isDryRun) return 0;
  const steps = migration.isUndo
    ? ['Before you start Spillway again, turn these kinds off in it, or it may take them back.']
    : nextSteps(source, directory);
  for (const line of ['', 'Next:', ...steps.map((step) => `- ${step}`)]) report(line);
  return 0;
}
