#!/usr/bin/env node
// The entry point: declares every command and its flags. Each command's code is loaded only when it runs.
import { basename } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Command, InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import type { JarPolicy } from '../jars/fetch.ts';
import type { DashboardFlags } from './dashboard.ts';
import type { InstallFlags } from './install-crds.ts';
import type { RequestFlags, RestoreFlags } from './job-commands.ts';
import type { JoinFlags, UnjoinFlags } from './membership.ts';
import type { MigrateFlags } from './migrate.ts';
import type { HubFlags } from './moves.ts';
import type { PlanFlags } from './plan.ts';
import type { StatusFlags } from './status.ts';
import { resolveSettings, SETTINGS } from '../runtime/settings/settings.ts';

interface OutputOptions {
  output: 'yaml' | 'json';
}

const FILES = 'YAML or JSON files, folders, or - for standard input';
const outputOption = (): Option =>
  new Option('-o, --output <FORMAT>', 'Output format').choices(['yaml', 'json']).default('yaml');

function stopSignal(): AbortSignal {
  const stop = new AbortController();
  // Only once: a second signal ends the process at once.
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());
  return stop.signal;
}

// kubectl finds its plugins by file name, and the help text then says "kubectl spillway".
const isPlugin = basename(process.argv[1] ?? '') === 'kubectl-spillway';

const program = new Command(isPlugin ? 'kubectl spillway' : 'spillway')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('(add --help for usage)');

const runCommand = program
  .command('run')
  .description('Run the operator')
  .action(async (flags: Record<string, string | boolean>) => {
    const stop = stopSignal();
    // V8 sizes its heap for the machine. These flags halve resident memory, for about a fifth more CPU.
    setFlagsFromString('--semi-space-growth-factor=1');
    setFlagsFromString('--heap-growing-percent=25');
    // A young generation this small is not worth waking other threads for.
    setFlagsFromString('--no-parallel-scavenge');
    const { run } = await import('./run.ts');
    // A credential plugin or a half-open connection must not keep a stopped operator alive.
    process.exit(await run(flags, stop));
  });
for (const { flag, argument, description, variable, default: fallback, isLive } of SETTINGS) {
  const shown = typeof fallback === 'string' || typeof fallback === 'number' ? `default ${fallback}; ` : '';
  runCommand.option(
    argument ? `${flag} <${argument}>` : flag,
    `${description} (${shown}${variable}${isLive ? '; live' : ''})`,
  );
}

const defaultsOption = (): Option =>
  new Option('--flink-defaults <PATH>', "The operator's defaults for Apache's Flink kinds, as for run");
/** A script may give every command the same `--apis`. Those that read manifests take every API's kinds anyway. */
const needlessApisOption = (): Option => new Option('--apis <A,B>').hideHelp();

type CrdFlags = { role: string; engines?: string; apis?: string };
const crdCommand = (name: string, description: string): Command =>
  program
    .command(name)
    .description(description)
    .addOption(
      new Option('--role <NAME>', "A hub needs them all, and a member only the engines'")
        .choices(['hub', 'member'])
        .default('hub'),
    )
    .option('--engines <A,B>', "Only these engines' kinds, such as flink,spark; otherwise all")
    .option('--apis <A,B>', "These optional APIs' kinds too, such as apache-flink");

crdCommand('install-crds', "Install or upgrade the CustomResourceDefinitions; stops at another operator's")
  .option('--take-over', "Replace another operator's CRDs too")
  .option('--kubeconfig <FILE>', 'The kubeconfig; otherwise as for run')
  .option('--context <NAME>', 'Its context; otherwise the current one')
  .action(async ({ role, engines, apis, ...flags }: CrdFlags & InstallFlags) => {
    await (
      await import('./install-crds.ts')
    ).installCrdsCommand(resolveSettings({ role, engines, apis }, {}), flags);
  });

crdCommand('crds', 'Print the CustomResourceDefinitions, for a GitOps repository')
  .addOption(outputOption())
  .action(async ({ output, ...flags }: OutputOptions & CrdFlags) => {
    const { printCrds } = await import('./crds.ts');
    process.exitCode = printCrds(resolveSettings(flags, {}), output);
  });

program
  .command('render')
  .description('Print the objects that manifests become, without a cluster')
  .argument('<FILE...>', FILES)
  .option('-n, --namespace <NAME>', 'Namespace for manifests that name none')
  .addOption(defaultsOption())
  .addOption(needlessApisOption())
  .addOption(outputOption())
  .action(
    async (files: string[], options: OutputOptions & { namespace?: string; flinkDefaults?: string }) => {
      const { render } = await import('./render.ts');
      process.exitCode = await render(files, options);
    },
  );

program
  .command('validate')
  .description('Check manifests without a cluster; exit 1 if any would not run')
  .argument('<FILE...>', FILES)
  .addOption(defaultsOption())
  .addOption(needlessApisOption())
  .action(async (files: string[], options: { flinkDefaults?: string }) => {
    const { validate } = await import('./validate.ts');
    process.exitCode = await validate(files, options);
  });

const secondsFrom =
  (least: number) =>
  (text: string): number => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number of seconds, at least ${least}.`);
  };

const collect = (item: string, earlier: string[] = []): string[] => [...earlier, item];

program
  .command('migrate')
  .description('Check a cluster, stop another operator, and hand its resources to Spillway; safe to repeat')
  .argument('[OPERATOR]', 'The operator to move from; leave it out to list them')
  .option('--dry-run', 'Only check, and say what would be done')
  .option('--undo', 'Give the resources back, and start that operator again')
  .option('--directory <DIR>', 'Where the backup is kept; otherwise spillway-migration-OPERATOR')
  .option('--deployment <NAMESPACE/NAME>', "The operator's Deployment; repeat it for more", collect)
  .option('--webhook <NAME>', "A webhook configuration that is the operator's; repeat it for more", collect)
  .option(
    '--skip <KIND/NAMESPACE/NAME>',
    'Neither check this resource nor hand it over; repeat it for more',
    collect,
  )
  .option('--already-stopped', 'You have stopped the outgoing operator, which runs where this cannot see it')
  .option('--wait-seconds <N>', "How long to wait for the operator's pods to go", secondsFrom(1), 300)
  .option('--kubeconfig <FILE>', 'The kubeconfig; otherwise as for run')
  .option('--context <NAME>', 'Its context; otherwise the current one')
  .option('--host-kubeconfig <FILE>', "For the cluster that runs the operator's pods, if that is another")
  .option('--host-context <NAME>', 'The context of that cluster')
  .action(async (name: string | undefined, flags: MigrateFlags) => {
    process.exitCode = await (await import('./migrate.ts')).migrateCommand(name, flags);
  });

const membershipCommand = (name: string, description: string): Command =>
  program
    .command(name)
    .description(description)
    .argument('<NAME>', "The member's name in the fleet")
    .option('--kubeconfig <FILE>', "The hub's kubeconfig; otherwise as for run")
    .option('--context <NAME>', 'Its context; otherwise the current one')
    .option('--member-context <NAME>', "The context in the member's kubeconfig; otherwise the current one");

membershipCommand('join', 'Make a cluster a member of a hub; safe to repeat')
  .requiredOption('--member-kubeconfig <FILE>', "An administrator's kubeconfig for the member")
  .option('--api-endpoint <URL>', "The member's address as the hub sees it; otherwise that in its kubeconfig")
  .option(
    '--token-seconds <N>',
    "Lifetime of the hub's token, which it renews halfway",
    secondsFrom(600),
    30 * 86_400,
  )
  .action(async (name: string, flags: JoinFlags) =>
    (await import('./membership.ts')).joinCommand(name, flags),
  );

membershipCommand('unjoin', 'Take a member out of a hub; safe to repeat')
  .option('--member-kubeconfig <FILE>', "Also remove the hub's service account from the member")
  .option('--force', 'Go on though the member is not ready, and may still be running its work')
  .option('--wait-seconds <N>', 'How long to wait for the hub to let it go', secondsFrom(1), 600)
  .action(async (name: string, flags: UnjoinFlags) =>
    (await import('./membership.ts')).unjoinCommand(name, flags),
  );

const hubCommand = (parent: Command, name: string, description: string): Command =>
  parent
    .command(name)
    .description(description)
    .option('--kubeconfig <FILE>', "The hub's kubeconfig; otherwise as for run")
    .option('--context <NAME>', 'Its context; otherwise the current one')
    .option('--wait-seconds <N>', 'How long to wait for the outcome', secondsFrom(1), 900);
const jobCommand = (parent: Command, name: string, description: string): Command =>
  hubCommand(parent, name, description)
    .argument('<KIND/NAME>', 'A Flink job of any kind on the hub, such as flinkcluster/orders')
    .option('-n, --namespace <NAME>', "Its namespace; otherwise the context's");
const moveCommands = (): Promise<typeof import('./moves.ts')> => import('./moves.ts');

jobCommand(program, 'move', 'Move a job to another member, with its state')
  .requiredOption('--to <CLUSTER>', 'A member that its placement allows')
  .action(async (job: string, flags: HubFlags & { to: string }) =>
    (await moveCommands()).moveCommand(job, flags),
  );

hubCommand(program, 'drain', 'Move work that holds no data off a member, and keep new work away')
  .argument('<CLUSTER>', 'The member')
  .option('--undo', 'Let it take work again; none moves back by itself')
  .action(async (name: string, flags: HubFlags & { undo?: boolean }) =>
    (await moveCommands()).drainCommand(name, flags),
  );

jobCommand(
  program.command('failover').description('Work with automatic failover'),
  'check',
  "Prove that each standby can pull the job's image and sees its store; exit 1 if one cannot",
).action(async (job: string, flags: HubFlags) => (await moveCommands()).checkCommand(job, flags));

function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a number from 0 to 65535.');
}

const viewCommand = (name: string, description: string, scope: string): Command =>
  program
    .command(name)
    .description(description)
    .option('-n, --namespace <NAME>', `Only this namespace; otherwise ${scope}`)
    .option('-A, --all-namespaces', 'All namespaces')
    .option('--kubeconfig <FILE>', 'The kubeconfig; otherwise as for run')
    .option('--context <NAME>', 'Its context; otherwise the current one')
    .option(
      '--member-context <MEMBER=CONTEXT>',
      "On a hub: your context for a member, to read its jobs' checkpoints; repeat it for each",
      (pair: string, earlier?: string[]) => [...(earlier ?? []), pair],
    );

viewCommand('status', 'Show what runs where, and for anything not ready, why and what to do', "the context's")
  .argument('[KIND[/NAME]]', 'Only this kind, or this workload in full, such as flinkcluster/orders')
  .addOption(new Option('-o, --output <FORMAT>', 'Output format; otherwise text').choices(['yaml', 'json']))
  .option('-w, --watch', 'Go on, and show each change')
  .addOption(new Option('--exit-code', 'Exit 2 unless everything that is shown is Ready').conflicts('watch'))
  .action(async (reference: string | undefined, flags: StatusFlags) => {
    const { statusCommand } = await import('./status.ts');
    process.exitCode = await statusCommand(reference, flags, stopSignal);
  });

viewCommand('dashboard', 'Serve a live, read-only page on this machine', 'all that you may read')
  .option('-p, --port <N>', 'The port on 127.0.0.1; 0 takes any that is free', portNumber, 8377)
  .action(async (flags: DashboardFlags) => {
    const stop = stopSignal();
    await (await import('./dashboard.ts')).dashboardCommand(flags, stop);
  });

const clusterCommand = (name: string, description: string): Command =>
  program
    .command(name)
    .description(description)
    .option('--kubeconfig <FILE>', 'The kubeconfig; otherwise as for run')
    .option('--context <NAME>', 'Its context; otherwise the current one')
    .addOption(
      new Option('-o, --output <FORMAT>', 'Output format; otherwise text').choices(['yaml', 'json']),
    );

clusterCommand('plan', 'Show what applying manifests would do, and change nothing; exit 1 if any is refused')
  .argument('[FILE...]', 'The same as -f')
  .option('-f, --filename <FILE>', `${FILES}; repeat it for more`, (file: string, earlier?: string[]) => [
    ...(earlier ?? []),
    file,
  ])
  .option('-n, --namespace <NAME>', "Namespace for manifests that name none; otherwise the context's")
  .addOption(defaultsOption())
  .addOption(needlessApisOption())
  .option('--server-side', 'Plan a server-side apply')
  .option('--field-manager <NAME>', 'Who would make that', 'kubectl')
  .option('--force-conflicts', "Plan as if it took over others' fields")
  .option('--exit-code', 'Exit 2 if anything would change')
  .addOption(
    new Option('--service-route <HOW>', 'How to reach Flink and Kafka, as for run')
      .choices(['auto', 'direct', 'proxy'])
      .default('auto'),
  )
  .action(async (files: string[], flags: PlanFlags) => {
    process.exitCode = await (await import('./plan.ts')).planCommand(files, flags);
  });

const requestCommand = (name: string, description: string): Command =>
  clusterCommand(name, description)
    .argument('<KIND/NAME>', 'A Flink job of any kind, such as flinkcluster/orders or flinkdep/orders')
    .option('-n, --namespace <NAME>', "Its namespace; otherwise the context's")
    .option('--wait-seconds <N>', 'How long to wait for the outcome', secondsFrom(1), 900)
    .option(
      '--answer-seconds <N>',
      'How long an operator may take to notice the request',
      secondsFrom(1),
      20,
    );
const jobCommands = (): Promise<typeof import('./job-commands.ts')> => import('./job-commands.ts');

for (const [verb, description] of [
  ['savepoint', 'Take a savepoint of a job, which runs on'],
  ['suspend', 'Stop a job with a savepoint, until it is resumed'],
  ['resume', 'Start a suspended job from where it stopped'],
] as const)
  requestCommand(verb, description).action(async (job: string, flags: RequestFlags) => {
    process.exitCode = await (await jobCommands()).requestCommand(verb, job, flags, stopSignal());
  });

requestCommand('restore', 'Start a job anew from the state that you choose; this can repeat its output')
  .addOption(new Option('--from <PATH>', 'A savepoint or checkpoint').conflicts(['latest', 'empty']))
  .addOption(new Option('--latest', "The job's newest state").conflicts('empty'))
  .option('--empty', 'No state')
  .option('--no-savepoint', 'Do not first stop a running job with a savepoint, as a way back')
  .option('--again', 'Go on though its last restore was the same')
  .option('--dry-run', 'Only say what would be done')
  .option('-y, --yes', 'Do not ask; needed where there is no terminal')
  .action(async (job: string, flags: RestoreFlags) => {
    process.exitCode = await (await jobCommands()).restoreCommand(job, flags, stopSignal());
  });

// The operator writes these commands into pods together with this release's image, so they are not public.
const pod = program.command('pod', { hidden: true });
const podCommands = (): Promise<typeof import('./pod-commands.ts')> => import('./pod-commands.ts');
pod.command('guard <conf> <port>').action(async (conf: string, port: string) => {
  const stop = stopSignal();
  await (await podCommands()).guardJobManager(conf, Number(port), stop);
  process.exit(0);
});
pod.command('begin <conf>').action(async (conf: string) => {
  process.exit(await (await podCommands()).guardSubmission(conf));
});
pod
  .command('probe <conf> [store] [run]')
  .option('--state <path>')
  .action(async (conf: string, store?: string, run?: string, { state }: { state?: string } = {}) => {
    process.exit(await (await podCommands()).probeStore(conf, { store, run, state }));
  });
pod.command('share <conf> <jar> <key>').action(async (conf: string, jar: string, key: string) => {
  await (await podCommands()).shareStoredJar(conf, jar, key);
});
pod.command('fetch <file> <policy> <secret>').action(async (file: string, policy: string, secret: string) => {
  process.exit(await (await podCommands()).fetchJobJar(file, JSON.parse(policy) as JarPolicy, secret));
});

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`error: ${error instanceof Error ? error.message : String(error)}\n`);
  process.exitCode = 1;
}
