// The properties that Flink is started with: ours, then the user's, then the few that must be ours.
import { under } from '../../../guard/location.ts';
import { archiveDirectoryOf } from '../lifecycle/guard-request.ts';
import { hasLauncher, isNative, type ClusterModel, type Properties } from '../model/cluster.ts';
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
import { isAtLeast, type FlinkVersion } from '../model/version.ts';
import type { RenderInput } from './input.ts';
import { launcherProperties } from './launcher-properties.ts';
import { applicationProperties, nativeDefaultProperties, nativeProperties } from './native.ts';
import { memoryProperties, slotsOf } from './sizing.ts';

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
function mustDropChangelog({ model, launch }: RenderInput): boolean {
  const mayRestore = launch.guardRequest !== undefined || launch.restoreFrom !== undefined;
  return mayRestore && /^true$/i.test(knownPropertyOf(model, CHANGELOG_KEY) ?? '');
}

/** The id names a folder in `storageDir`, which a cluster deletes as it shuts down. Flink's default is one for all. */
function clusterIdOf({ owner: { name, namespace = 'default' } }: ClusterModel): string {
  return `/${namespace}.${name}`;
}

/** A launch must not recover the job of the one before, nor lose its files to that one's clean-up. */
function launchStorageProperties(input: RenderInput): Properties {
  const { model, launch } = input;
  // Flink's native client replaces the id with the cluster's name, which another namespace may have too.
  if (hasLauncher(model)) {
    const storage = userProperties(model)[STORAGE_KEY];
    return storage ? { [STORAGE_KEY]: under(storage, launch.id) } : {};
  }
  return { [CLUSTER_ID_KEY]: `${propertyOf(model, CLUSTER_ID_KEY) ?? clusterIdOf(model)}-${launch.id}` };
}

function availabilityProperties(input: RenderInput): Properties {
  const { model } = input;
  const { namespace } = model.owner;
  return {
    'high-availability.jobmanager.port': String(model.jobManager.ports.rpc),
    ...(namespace && usesHaConfigMaps(model) && { 'kubernetes.namespace': namespace }),
    ...(model.job && launchStorageProperties(input)),
    // Otherwise a JobManager that restarts after its job has ended would run it again.
    ...(model.job?.mode === 'Application' && { 'job-result-store.delete-on-commit': 'false' }),
  };
}

/** The Service, the probes and the lifecycle depend on these, so users cannot change them. */
export function fixedProperties(input: RenderInput): Properties {
  const { model, launch } = input;
  const { version } = model;
  const { rpc, blob, query, rest } = model.jobManager.ports;
  return {
    ...(hasLauncher(model)
      ? launcherProperties(input)
      : { 'jobmanager.rpc.address': model.naming.services.jobmanager }),
    ...(model.deployment === 'native' && nativeProperties(model)),
    'jobmanager.rpc.port': String(rpc),
    'blob.server.port': String(blob),
    'query.server.port': String(query),
    'rest.port': String(rest),
    ...(isHighlyAvailable(model) && availabilityProperties(input)),
    ...(launch.guardRequest && guardedProperties(version)),
    ...(mustDropChangelog(input) && withoutChangelog(version)),
    // A JobManager that left with its job would take the job's outcome with it.
    ...(model.job?.mode === 'Application' &&
      isAtLeast(version, 1, 15) && {
        'execution.shutdown-on-application-finish': 'false',
        'execution.submit-failed-job-on-application-error': 'true',
      }),
  };
}

function defaultProperties({ model, launch }: RenderInput): Properties {
  // A session cluster keeps an archive of ended jobs for their guards.
  const archive = (launch.guardRequest ?? !model.job) && archiveDirectoryOf(model);
  return {
    ...(archive && { 'jobmanager.archive.fs.dir': archive }),
    ...(usesHaConfigMaps(model) && { 'kubernetes.cluster-id': model.owner.name }),
    ...(isHighlyAvailable(model) && !hasLauncher(model) && { [CLUSTER_ID_KEY]: clusterIdOf(model) }),
    'taskmanager.rpc.port': String(model.taskManager.ports.rpc),
    'taskmanager.data.port': String(model.taskManager.ports.data),
    ...(!usesPort(model, METRICS_RPC_PORT) && {
      'metrics.internal.query-service.port': String(METRICS_RPC_PORT),
    }),
    'taskmanager.numberOfTaskSlots': String(slotsOf(model)),
    ...memoryProperties(model, 'jobmanager'),
    ...memoryProperties(model, 'taskmanager'),
    // TaskManagers often start before the JobManager, and would wait 10 s before they try again.
    'cluster.registration.error-delay': '1000',
    // A job that cannot take a savepoint is upgraded from its last checkpoint, which must survive a cancel.
    ...(model.job && checkpointDirectoryOf(model) && { [RETENTION_KEY]: 'RETAIN_ON_CANCELLATION' }),
  };
}

/** The user's properties that go into the file. The pods add the rest from their variables. */
export function userProperties(model: ClusterModel): Properties {
  const own = [...resolveProperties(model).properties.values()];
  const leftOut = new Set(own.filter(isLeftToPod).map(({ key }) => key));
  const entries = Object.entries(writtenProperties(model)).filter(([key]) => !leftOut.has(key));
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
function translatedProperties(model: ClusterModel): Properties {
  const { version } = model;
  const entries = TRANSLATED_KEYS.flatMap((key) => {
    const name = nameIn(version, key);
    const value = propertyOf(model, ...namesOf(key));
    if (name === key || !value) return [];
    const needsClass = key === AVAILABILITY_KEY && /^kubernetes$/i.test(value) && !isAtLeast(version, 1, 16);
    return [[name, needsClass ? KUBERNETES_FACTORY : value]];
  });
  return Object.fromEntries(entries);
}

export function buildProperties(input: RenderInput): Properties {
  const { model, launch } = input;
  const user = userProperties(model);
  const fixed = { ...fixedProperties(input), ...applicationProperties(input) };
  // Flink would fall back to the user's path when it is asked to start from no state.
  const isRequested =
    launch.guardRequest?.origin.type === 'Requested' || model.job?.policy.restart?.from === 'Empty';
  const hasOwnState = isRequested || launch.restoreFrom !== undefined;
  const replaced = new Set(
    [...Object.keys(fixed), ...(hasOwnState ? [RESTORE_PATH_KEY] : [])].flatMap(namesOf),
  );
  // A default would hide the value that a pod adds.
  const defaults = Object.entries(defaultProperties(input)).filter(([key]) => !propertyOf(model, key));
  const chosen = {
    ...Object.fromEntries(defaults),
    ...(isNative(model) ? nativeDefaultProperties(model) : model.impliedProperties),
    ...user,
    ...translatedProperties(model),
    ...moduleProperties(user, model.version),
  };
  return { ...Object.fromEntries(Object.entries(chosen).filter(([key]) => !replaced.has(key))), ...fixed };
}
