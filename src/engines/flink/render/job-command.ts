// The command lines that start a job. Every value is an argument of its own, and none passes through a shell.
import { componentName } from '../model/names.ts';
import type { ClusterSpec, JobSpec } from '../model/spec.ts';
import { isAtLeast } from '../model/version.ts';
import type { Blueprint } from './blueprint.ts';
import { parallelismOf } from './sizing.ts';

export const CONFIG_DIRECTORY = '/opt/flink/conf';
export const SUBMIT_SCRIPT_FILE = 'submit-job.sh';

export const SUBMIT_SCRIPT = `#!/usr/bin/env bash
# Waits up to five minutes for the JobManager's port, then submits the job.
for _ in $(seq 300); do
  timeout 5 bash -c ': <"/dev/tcp/\${FLINK_JM_ADDR%:*}/\${FLINK_JM_ADDR##*:}"' 2>/dev/null && break
  sleep 1
done
exec "\${FLINK_HOME:-/opt/flink}/bin/flink" run "$@"
`;

function option(name: string, value: string | undefined): string[] {
  return value ? [name, value] : [];
}

/** The kubelet expands `$(NAME)` and `$$` in arguments. Only the user's own variables may expand. */
function escapeArguments({ envVars = [], envFrom = [] }: ClusterSpec, args: string[]): string[] {
  const isDeclared = (name: string): boolean =>
    envFrom.length > 0 || envVars.some((variable) => variable.name === name);
  return args.map((arg) =>
    arg.replace(/\$\$|\$\((?:([A-Za-z_][\w.-]*)\))?/g, (match, name?: string) =>
      name && isDeclared(name) ? match : match.replaceAll('$', '$$$$'),
    ),
  );
}

export function isRemote(jarFile: string): boolean {
  return jarFile.includes('://') && !/^(file|local):/.test(jarFile);
}

/** For a remote jar, where an image that honours FLINK_JOB_JAR_URI puts it. */
function localJar(jarFile: string): string {
  if (!isRemote(jarFile)) return jarFile.replace(/^(file|local):\/\//, '');
  return `/opt/flink/job/${jarFile
    .replace(/[?#].*/s, '')
    .split('/')
    .at(-1)}`;
}

function pythonOptions(job: JobSpec): string[] {
  return [
    ...option('--python', job.pyFile),
    ...option('--pyFiles', job.pyFiles),
    ...option('--pyModule', job.pyModule),
  ];
}

function restoreOptions({ launch }: Blueprint, job: JobSpec): string[] {
  return [
    ...option('--fromSavepoint', launch.restoreFrom),
    ...(job.allowNonRestoredState ? ['--allowNonRestoredState'] : []),
  ];
}

export function jobManagerAddress({ name, spec }: Blueprint): string {
  return `${componentName(name, 'jobmanager')}:${spec.jobManager.ports.ui}`;
}

export function submitterArguments(blueprint: Blueprint, job: JobSpec): string[] {
  const { spec, version, launch } = blueprint;
  const python = pythonOptions(job);
  const isPython = Boolean(job.pyFile || job.pyModule);
  const jar = job.jarFile && localJar(job.jarFile);
  return escapeArguments(spec, [
    'bash',
    `${CONFIG_DIRECTORY}/${SUBMIT_SCRIPT_FILE}`,
    ...option('--jobmanager', jobManagerAddress(blueprint)),
    // With a fixed id, Flink itself turns away a second submission.
    ...(isAtLeast(version, 1, 15) ? [`-D$internal.pipeline.job-id=${launch.id}`] : []),
    ...option('--class', job.className),
    ...(job.classPath ?? []).flatMap((url) => ['-C', url]),
    ...restoreOptions(blueprint, job),
    ...option('--parallelism', String(parallelismOf(spec))),
    ...(job.mode === 'Detached' ? ['--detached'] : []),
    ...(job.noLoggingToStdout && !isAtLeast(version, 1, 10) ? ['--sysoutLogging'] : []),
    ...python,
    ...(isPython ? option('--jarfile', jar) : [jar ?? '']),
    ...(job.args ?? []),
  ]);
}

export function applicationArguments(blueprint: Blueprint, job: JobSpec): string[] {
  const { spec, launch } = blueprint;
  const isPython = Boolean(job.pyFile || job.pyModule);
  const programArguments = [...pythonOptions(job), ...(job.args ?? [])];
  return escapeArguments(spec, [
    'standalone-job',
    `-Dparallelism.default=${parallelismOf(spec)}`,
    ...(job.classPath?.length ? [`-Dpipeline.classpaths=${job.classPath.join(';')}`] : []),
    ...option('--job-id', launch.id),
    ...option(
      '--job-classname',
      job.className || (isPython ? 'org.apache.flink.client.python.PythonDriver' : undefined),
    ),
    ...restoreOptions(blueprint, job),
    // Without the separator, Flink takes a job's own --host or -s for itself.
    ...(programArguments.length > 0 ? ['--', ...programArguments] : []),
  ]);
}
