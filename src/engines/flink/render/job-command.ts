// The command lines that start a job. Every value is an argument of its own, and none passes through a shell.
import { expandingOnly } from '../../../schema/expansion.ts';
import { posix } from 'node:path';
import { DEFAULT_CLUSTER_ID } from '../../../guard/protocol.ts';
import { isRemote, jarFetcherOf } from '../model/jar.ts';
import { componentName } from '../model/naming.ts';
import { isHighlyAvailable, propertyOf } from '../model/properties.ts';
import type { ClusterSpec, JobSpec } from '../model/spec.ts';
import { isAtLeast } from '../model/version.ts';
import { type RenderInput } from './input.ts';
import { CONFIG_DIRECTORY, FETCHED_JAR, SUBMIT_SCRIPT_FILE } from './scripts.ts';
import { startScriptOf } from './single-start.ts';
import { parallelismOf } from './sizing.ts';

export const POD_ADDRESS = 'SPILLWAY_POD_ADDRESS';

function option(name: string, value: string | undefined): string[] {
  return value ? [name, value] : [];
}

function escapeArguments({ envVars, envFrom }: ClusterSpec, args: string[]): string[] {
  return args.map(expandingOnly({ env: envVars, envFrom }));
}

/** A remote jar that Spillway cannot fetch is where an image that honours FLINK_JOB_JAR_URI puts it. */
function localJar(spec: ClusterSpec, jarFile: string): string {
  if (jarFetcherOf(spec)) return FETCHED_JAR;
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

function restoreOptions({ launch }: RenderInput, job: JobSpec): string[] {
  return [
    ...option('--fromSavepoint', launch.restoreFrom),
    ...(job.allowNonRestoredState ? ['--allowNonRestoredState'] : []),
  ];
}

export function jobManagerAddress({ name, spec }: RenderInput): string {
  return `${componentName(name, 'jobmanager')}:${spec.jobManager.ports.ui}`;
}

/** From Flink 2.3 these ids are part of the path of the job's archive, where a guard must find it. */
function applicationIds({ spec, version, launch }: RenderInput): string[] {
  if (!launch.guardRequest || (version.source === 'stated' && !isAtLeast(version, 2, 3))) return [];
  return [
    `-D$internal.application.id=${launch.id}`,
    ...(propertyOf(spec, 'cluster.id') ? [] : [`-Dcluster.id=${DEFAULT_CLUSTER_ID}`]),
  ];
}

/** What `flink run` takes, whichever cluster it submits to. */
function runOptions(input: RenderInput, job: JobSpec, jar: string | undefined): string[] {
  const { spec, version, launch } = input;
  return [
    // With a fixed id, Flink itself turns away a second submission.
    ...(isAtLeast(version, 1, 15) ? [`-D$internal.pipeline.job-id=${launch.id}`] : []),
    ...option('--class', job.className),
    ...(job.classPath ?? []).flatMap((url) => ['-C', url]),
    ...restoreOptions(input, job),
    ...option('--parallelism', String(parallelismOf(spec))),
    ...(job.mode === 'Detached' ? ['--detached'] : []),
    ...(job.noLoggingToStdout && !isAtLeast(version, 1, 10) ? ['--sysoutLogging'] : []),
    ...pythonOptions(job),
    ...(job.pyFile || job.pyModule ? option('--jarfile', jar) : [jar ?? '']),
    ...(job.args ?? []),
  ];
}

export function submitterArguments(input: RenderInput, job: JobSpec): string[] {
  const { spec } = input;
  return escapeArguments(spec, [
    'bash',
    `${CONFIG_DIRECTORY}/${SUBMIT_SCRIPT_FILE}`,
    ...option('--jobmanager', jobManagerAddress(input)),
    ...runOptions(input, job, job.jarFile && localJar(spec, job.jarFile)),
  ]);
}

export function launcherArguments(input: RenderInput): string[] {
  const { spec, version } = input;
  const { job } = spec;
  if (!job) return ['/opt/flink/bin/kubernetes-session.sh'];
  const jar = `local://${posix.resolve('/opt/flink', localJar(spec, job.jarFile ?? ''))}`;
  return escapeArguments(spec, [
    '/opt/flink/bin/flink',
    version.major >= 2 ? 'run' : 'run-application',
    '--target',
    'kubernetes-application',
    ...applicationIds(input),
    ...runOptions(input, job, jar),
  ]);
}

/** What comes before a standalone JobManager's own arguments. */
export function guardedStart(input: RenderInput): string[] {
  const script = startScriptOf(input);
  return script ? ['bash', `${CONFIG_DIRECTORY}/${script}`] : [];
}

export function applicationArguments(input: RenderInput, job: JobSpec): string[] {
  const { spec, launch } = input;
  const isPython = Boolean(job.pyFile || job.pyModule);
  const programArguments = [...pythonOptions(job), ...(job.args ?? [])];
  return [
    ...guardedStart(input),
    'standalone-job',
    ...(isHighlyAvailable(spec) ? ['--host', `$(${POD_ADDRESS})`] : []),
    ...escapeArguments(spec, [
      `-Dparallelism.default=${parallelismOf(spec)}`,
      ...applicationIds(input),
      ...(job.classPath?.length ? [`-Dpipeline.classpaths=${job.classPath.join(';')}`] : []),
      ...(jarFetcherOf(spec) ? ['--jars', `local://${FETCHED_JAR}`] : []),
      ...option('--job-id', launch.id),
      ...option(
        '--job-classname',
        job.className || (isPython ? 'org.apache.flink.client.python.PythonDriver' : undefined),
      ),
      ...restoreOptions(input, job),
      // Without the separator, Flink takes a job's own --host or -s for itself.
      ...(programArguments.length > 0 ? ['--', ...programArguments] : []),
    ]),
  ];
}
