// How a job's jar gets into the pod that runs its main().
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { isNative, type ClusterModel } from './cluster.ts';
import { JAR_PORT, usesPort } from './ports.ts';
import { isAtLeast } from './version.ts';

export function isRemote(jar: string): boolean {
  return jar.includes('://') && !/^(file|local):/.test(jar);
}

/** Where a jar that is not remote is in its pod. A relative path starts at Flink's home. */
export function localPathOf(jar: string): string {
  const [, inUri] = /^(?:file|local):(?:\/\/)?(.*)/s.exec(jar) ?? [];
  return posix.resolve('/opt/flink', inUri === undefined ? jar : unescape(inUri));
}

/** Who downloads the job's jar, if anyone can: Spillway's image, or Flink with its own file systems. */
export function jarFetcherOf(model: ClusterModel): 'spillway' | 'flink' | undefined {
  const { jar, mode } = model.job ?? {};
  if (!jar || !isRemote(jar)) return undefined;
  // Flink 1.19 brought both the artifact fetcher, and a way to hand a standalone application its jar.
  const isRecent = isAtLeast(model.version, 1, 19);
  if (!/^(https?|oci):/.test(jar)) return isRecent ? 'flink' : undefined;
  return isRecent || mode !== 'Application' || isNative(model) ? 'spillway' : undefined;
}

/** Whether the JobManager's guard serves kept jars, as it does when they are submitted from outside its pod. */
export function servesJars(model: ClusterModel): boolean {
  const isSubmitted = !model.job || (model.job.mode !== 'Application' && jarFetcherOf(model) === 'spillway');
  return isSubmitted && !usesPort(model, JAR_PORT);
}
