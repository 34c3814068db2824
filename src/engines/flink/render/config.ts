// The properties that Flink is started with: ours, then the user's, then the few that must be ours.
import { under } from '../../../guard/location.ts';
import { archiveDirectoryOf } from '../lifecycle/guard-request.ts';
import { isNative } from '../model/mode.ts';
import { componentName } from '../model/naming.ts';
import { isLeftToPod, resolveProperties } from '../model/own-properties.ts';
import { METRICS_RPC_PORT, usesPort } from '../model/ports.ts';
import {
  checkpointDirectoryOf,
  isHighlyAvailable,
  knownPropertyOf,
  propertyOf,
  RETENTION_KEY,
  usesHaConfigMaps,
  writtenProperties,
} from '../model/properties.ts';
import {
  AVAILABILITY_KEY,
  CHANGELOG_KEY,
  CLAIM_MODE_KEY,
  nameIn,
  namesOf,
  RESTORE_PATH_KEY,
  SUBDIRECTORY_KEY,
  TRANSLATED_KEYS,
} from '../model/property-names.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { isAtLeast, type FlinkVersion } from '../model/version.ts';
import type { RenderInput } from './input.ts';
import { nativeFieldProperties, nativeFixedProperties } from './native.ts';
import { memoryProperties, slotsOf } from './sizing.ts';

export type Properties = Record<string, string>;

export const CLUSTER_ID_KEY = 'high-availability.cluster-id';
const STORAGE_KEY = 'high-availability.storageDir';
const KUBERNETES_FACTORY = 'org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory';

// The image's own config file opens these JDK packages to Flink, and our mount hides that file.
const MODULE_OPTIONS = [
  ...[
    'java.base/sun.net.util',
    'java.rmi/sun.rmi.registry',
    'java.security.jgss/sun.security.krb5',
    ...['api', 'file', 'parser', 'tree', 'util'].map((name) => `jdk.compiler/com.sun.tools.javac.${name}`),
  ].map((name) => `--add-exports=${name}=ALL-UNNAMED`),
  ...[
    'sun.nio.ch',
    ...['io', 'lang', 'lang.reflect', 'net', 'nio', 'text', 'time', 'util'].map((name) => `java.${name}`),
    ...['', '.atomic', '.locks'].map((name) => `java.util.concurrent${name}`),
  ].map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
].join(' ');

/** A guard must find a job's checkpoints under its id, even after a cancel, and be free to delete the runs before. */
export function guardedProperties(version: FlinkVersion): Properties {
  return {
    [RETENTION_KEY]: 'RETAIN_ON_CANCELLATION',
    [nameIn(version, CLAIM_MODE_KEY)]: 'NO_CLAIM',
    ...(isAtLeast(version, 1, 19) && { [nameIn(version, SUBDIRECTORY_KEY)]: 'true' }),
  };
}

/**
 * After a NO_CLAIM restore the changelog backend fails every checkpoint. The other modes are no way out: its
 * checkpoints go on referring to the files of a restored savepoint, and cannot be restored themselves.
 */
export function withoutChangelog(version: FlinkVersion): Properties {
  return { [nameIn(version, CHANGELOG_KEY)]: 'false' };
}

/** Flink's command lines restore with NO_CLAIM whatever the file says. */
function mustDropChangelog({ spec, launch }: RenderInput): boolean {
  const mayRestore = launch.guardRequest !== undefined || launch.restoreFrom !== undefined;
  return mayRestore && /^true$/i.test(knownPropertyOf(spec, CHANGELOG_KEY) ?? '');
}

/** It names a folder in `storageDir`, which a cluster deletes as it shuts down. Flink gives all the same. */
function clusterIdOf({ name, namespace = 'default' }: { name: string; namespace?: string }): string {
  return `/${namespace}.${name}`;
}

/** A launch must not recover the job of the one before, nor lose its files to that one's clean-up. */
function launchStorageProperties(input: RenderInput): Properties {
  const { spec, launch } = input;
  // Flink's native client replaces the id with the cluster's name, which another namespace may have too.
  if (isNative(spec)) {
    const storage = userProperties(spec)[STORAGE_KEY];
    return storage ? { [STORAGE_KEY]: under(storage, launch.id) } : {};
  }
  return { [CLUSTER_ID_KEY]: `${propertyOf(spec, CLUSTER_ID_KEY) ?? clusterIdOf(input)}-${launch.id}` };
}

function availabilityProperties(input: RenderInput): Properties {
  const { namespace, spec } = input;
  return {
    'high-availability.jobmanager.port': String(spec.jobManager.ports.rpc),
    ...(namespace && usesHaConfigMaps(spec) && { 'kubernetes.namespace': namespace }),
    ...(spec.job && launchStorageProperties(input)),
    // Otherwise a JobManager that restarts after its job has ended would run it again.
    ...(spec.job?.mode === 'Application' && { 'job-result-store.delete-on-commit': 'false' }),
  };
}

/** The Service, the probes and the lifecycle depend on these, so users cannot change them. */
export function fixedProperties(input: RenderInput): Properties {
  const { name, spec, version, launch } = input;
  const { rpc, blob, query, ui } = spec.jobManager.ports;
  return {
    ...(isNative(spec)
      ? nativeFixedProperties(input)
      : { 'jobmanager.rpc.address': componentName(name, 'jobmanager') }),
    'jobmanager.rpc.port': String(rpc),
    'blob.server.port': String(blob),
    'query.server.port': String(query),
    'rest.port': String(ui),
    ...(isHighlyAvailable(spec) && availabilityProperties(input)),
    ...(launch.guardRequest && guardedProperties(version)),
    ...(mustDropChangelog(input) && withoutChangelog(version)),
    // A JobManager that left with its job would take the job's outcome with it.
    ...(spec.job?.mode === 'Application' &&
      isAtLeast(version, 1, 15) && {
        'execution.shutdown-on-application-finish': 'false',
        'execution.submit-failed-job-on-application-error': 'true',
      }),
  };
}

function defaultProperties({ name, namespace, spec, version, launch }: RenderInput): Properties {
  // A session cluster keeps it for its FlinkJobs' guards.
  const archive = (launch.guardRequest ?? !spec.job) && archiveDirectoryOf(spec, { name, namespace });
  return {
    ...(archive && { 'jobmanager.archive.fs.dir': archive }),
    ...(usesHaConfigMaps(spec) && { 'kubernetes.cluster-id': name }),
    ...(isHighlyAvailable(spec) && !isNative(spec) && { [CLUSTER_ID_KEY]: clusterIdOf({ name, namespace }) }),
    'taskmanager.rpc.port': String(spec.taskManager.ports.rpc),
    'taskmanager.data.port': String(spec.taskManager.ports.data),
    ...(!usesPort(spec, METRICS_RPC_PORT) && {
      'metrics.internal.query-service.port': String(METRICS_RPC_PORT),
    }),
    'taskmanager.numberOfTaskSlots': String(slotsOf(spec)),
    ...memoryProperties(spec, version, 'jobmanager'),
    ...memoryProperties(spec, version, 'taskmanager'),
    // TaskManagers often start before the JobManager, and would wait 10 s before they try again.
    'cluster.registration.error-delay': '1000',
    // A job that cannot take a savepoint is upgraded from its last checkpoint, which must survive a cancel.
    ...(spec.job && checkpointDirectoryOf(spec) && { [RETENTION_KEY]: 'RETAIN_ON_CANCELLATION' }),
  };
}

/** Those that go into the file. The pods add the rest. */
export function userProperties(spec: ClusterSpec): Properties {
  const own = [...resolveProperties(spec).properties.values()];
  const leftOut = new Set(own.filter(isLeftToPod).map(({ key }) => key));
  const entries = Object.entries(writtenProperties(spec)).filter(([key]) => !leftOut.has(key));
  return Object.fromEntries(
    entries.map(([key, value]) => {
      // Flink's scripts read JVM options as one line, and strip quotes only from around the whole of it.
      const isJvmOptions = key.startsWith('env.java.');
      return [
        key,
        isJvmOptions
          ? value
              .trim()
              .replace(/\s+/g, (blank) => (blank.includes('\n') ? ' ' : blank))
              .replace(/^"([^"]*)"$/, '$1')
          : value.trim(),
      ];
    }),
  );
}

function moduleProperties(user: Properties, version: FlinkVersion): Properties {
  if (!isAtLeast(version, 1, 18)) return {};
  const hasDefaultOptions = isAtLeast(version, 1, 19);
  const key = hasDefaultOptions ? 'env.java.default-opts.all' : 'env.java.opts.all';
  const own = user[key] ?? (hasDefaultOptions ? undefined : user['env.java.opts']);
  return { [key]: own ? `${MODULE_OPTIONS} ${own}` : MODULE_OPTIONS };
}

/** What Spillway reads under a name that this Flink does not know yet is written under the older one too. */
function translatedProperties({ spec, version }: RenderInput): Properties {
  const entries = TRANSLATED_KEYS.flatMap((key) => {
    const name = nameIn(version, key);
    const value = propertyOf(spec, ...namesOf(key));
    if (name === key || !value) return [];
    const needsClass = key === AVAILABILITY_KEY && /^kubernetes$/i.test(value) && !isAtLeast(version, 1, 16);
    return [[name, needsClass ? KUBERNETES_FACTORY : value]];
  });
  return Object.fromEntries(entries);
}

export function buildProperties(input: RenderInput): Properties {
  const { spec, version, launch } = input;
  const user = userProperties(spec);
  const fixed = fixedProperties(input);
  // Flink would fall back to the user's path when it is asked to start from no state.
  const isRequested = launch.guardRequest?.origin.type === 'Requested' || spec.job?.restart?.from === 'Empty';
  const hasOwnState = isRequested || launch.restoreFrom !== undefined;
  const replaced = new Set(
    [...Object.keys(fixed), ...(hasOwnState ? [RESTORE_PATH_KEY] : [])].flatMap(namesOf),
  );
  // A default would hide the value that a pod adds.
  const defaults = Object.entries(defaultProperties(input)).filter(([key]) => !propertyOf(spec, key));
  const chosen = {
    ...Object.fromEntries(defaults),
    ...(isNative(spec) && nativeFieldProperties(spec, version)),
    ...user,
    ...translatedProperties(input),
    ...moduleProperties(user, version),
  };
  return { ...Object.fromEntries(Object.entries(chosen).filter(([key]) => !replaced.has(key))), ...fixed };
}
