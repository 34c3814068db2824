// The command lines that start a job. Every value is an argument of its own, and none passes through a shell.
import { posix } from 'node:path';
import { DEFAULT_CLUSTER_ID } from '../../../guard/protocol.ts';
import { expandingOnly } from '../../../schema/expansion.ts';
import {
  mainContainerOf,
  mainPodOf,
  type ClusterJob,
  type ClusterModel,
  type Properties,
} from '../model/cluster.ts';
import { isRemote, jarFetcherOf } from '../model/jar.ts';
import { isHighlyAvailable, propertyOf } from '../model/properties.ts';
import { isAtLeast } from '../model/version.ts';
import { JAR_START_FILE, jarOptions, usesJarStart } from './application-jar.ts';
import type { RenderInput } from './input.ts';
import { CONFIG_DIRECTORY, FETCHED_JAR, SUBMIT_SCRIPT_FILE } from './scripts.ts';
import { startScriptOf } from './single-start.ts';
import { parallelismOf } from './sizing.ts';

export const POD_ADDRESS = 'SPILLWAY_POD_ADDRESS';

function option(name: string, value: string | undefined): string[] {
  return value ? [name, value] : [];
}

/** The kubelet is to expand `$(NAME)` only for the user's own variables. */
function escapeArguments(model: ClusterModel, args: string[]): string[] {
  const { env, envFrom } = mainContainerOf(mainPodOf(model));
  return args.map(expandingOnly({ env, envFrom }));
}

/** A remote jar that Spillway cannot fetch is where an image that honours FLINK_JOB_JAR_URI puts it. */
function localJar(model: ClusterModel, jar: string): string {
  if (jarFetcherOf(model)) return FETCHED_JAR;
  if (!isRemote(jar)) return jar.replace(/^(file|local):\/\//, '');
  return `/opt/flink/job/${jar
    .replace(/[?#].*/s, '')
    .split('/')
    .at(-1)}`;
}

const isPython = ({ python }: ClusterJob): boolean => Boolean(python?.file || python?.module);

function pythonOptions({ python = {} }: ClusterJob): string[] {
  return [
    ...option('--python', python.file),
    ...option('--pyFiles', python.files),
    ...option('--pyModule', python.module),
  ];
}

function restoreOptions({ launch }: RenderInput, job: ClusterJob): string[] {
  return [
    ...option('--fromSavepoint', launch.restoreFrom),
    ...(job.allowNonRestoredState ? ['--allowNonRestoredState'] : []),
  ];
}

export function jobManagerAddress({ naming, jobManager }: ClusterModel): string {
  return `${naming.services.rest}:${jobManager.ports.rest}`;
}

/** From Flink 2.3 these ids are part of the path of the job's archive, where a guard must find it. */
export function applicationIds({ model, launch }: RenderInput): Properties {
  const { version } = model;
  if (!launch.guardRequest || (version.source === 'stated' && !isAtLeast(version, 2, 3))) return {};
  return {
    '$internal.application.id': launch.id,
    ...(!propertyOf(model, 'cluster.id') && { 'cluster.id': DEFAULT_CLUSTER_ID }),
  };
}

const asOptions = (properties: Properties): string[] =>
  Object.entries(properties).map(([key, value]) => `-D${key}=${value}`);

/** What `flink run` takes, whichever cluster it submits to. */
function runOptions(input: RenderInput, job: ClusterJob, jar: string | undefined): string[] {
  const { model, launch } = input;
  const { version } = model;
  return [
    // With a fixed id, Flink itself turns away a second submission.
    ...(isAtLeast(version, 1, 15) ? [`-D$internal.pipeline.job-id=${launch.id}`] : []),
    ...option('--class', job.entryClass),
    ...(job.classPath ?? []).flatMap((url) => ['-C', url]),
    ...restoreOptions(input, job),
    ...option('--parallelism', String(parallelismOf(model))),
    ...(job.mode === 'Detached' ? ['--detached'] : []),
    ...(job.isQuiet && !isAtLeast(version, 1, 10) ? ['--sysoutLogging'] : []),
    ...pythonOptions(job),
    ...(isPython(job) ? option('--jarfile', jar) : [jar ?? '']),
    ...(job.args ?? []),
  ];
}

export function submitterArguments(input: RenderInput, job: ClusterJob): string[] {
  const { model } = input;
  return escapeArguments(model, [
    'bash',
    `${CONFIG_DIRECTORY}/${SUBMIT_SCRIPT_FILE}`,
    ...option('--jobmanager', jobManagerAddress(model)),
    ...runOptions(input, job, job.jar && localJar(model, job.jar)),
  ]);
}

export function launcherArguments(input: RenderInput): string[] {
  const { model } = input;
  const { job, version } = model;
  if (!job) return ['/opt/flink/bin/kubernetes-session.sh'];
  const jar = `local://${posix.resolve('/opt/flink', localJar(model, job.jar ?? ''))}`;
  return escapeArguments(model, [
    '/opt/flink/bin/flink',
    version.major >= 2 ? 'run' : 'run-application',
    '--target',
    'kubernetes-application',
    ...asOptions(applicationIds(input)),
    ...runOptions(input, job, jar),
  ]);
}

/** What comes before a standalone JobManager's own arguments. */
export function guardedStart(input: RenderInput): string[] {
  const script = startScriptOf(input);
  return script ? ['bash', `${CONFIG_DIRECTORY}/${script}`] : [];
}

export function applicationArguments(input: RenderInput, job: ClusterJob): string[] {
  const { model, launch } = input;

  const programArguments = [...pythonOptions(job), ...(job.args ?? [])];
  return [
    ...(usesJarStart(model) ? ['bash', `${CONFIG_DIRECTORY}/${JAR_START_FILE}`] : []),
    ...guardedStart(input),
    'standalone-job',
    ...(isHighlyAvailable(model) ? ['--host', `$(${POD_ADDRESS})`] : []),
    ...escapeArguments(model, [
      `-Dparallelism.default=${parallelismOf(model)}`,
      ...asOptions(applicationIds(input)),
      ...jarOptions(model, job),
      ...option('--job-id', launch.id),
      ...option(
        '--job-classname',
        job.entryClass || (isPython(job) ? 'org.apache.flink.client.python.PythonDriver' : undefined),
      ),
      ...restoreOptions(input, job),
      // Without the separator, Flink takes a job's own --host or -s for itself.
      ...(programArguments.length > 0 ? ['--', ...programArguments] : []),
    ]),
  ];
}
