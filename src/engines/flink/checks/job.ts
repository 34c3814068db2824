import { sameJson } from '../../../schema/json.ts';
import type { Finding } from '../../../schema/finding.ts';
import { parseReference } from '../../../jars/reference.ts';
import { canBeGuarded } from '../lifecycle/guard-request.ts';
import { hasSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { isRemote, jarFetcherOf } from '../model/jar.ts';
import {
  checkpointDirectoryOf,
  isHighlyAvailable,
  propertyOf,
  savepointDirectoryOf,
} from '../model/properties.ts';
import { POD_FIELD_NAMES, type ClusterSpec, type JobSpec } from '../model/spec.ts';
import { isDurable } from '../model/storage.ts';
import { isAtLeast, type FlinkVersion } from '../model/version.ts';
import { invalid, refusal, unused, warning } from '../../../schema/spec-findings.ts';
import { checkLifecycle } from './lifecycle.ts';
import { checkPod } from './pods.ts';

// Spotify's CRD fills these into every job, so exported manifests have them without anyone having asked.
const STOCK_RESOURCES = [2, '2'].map((cpu) => ({
  requests: { cpu: '200m', memory: '512Mi' },
  limits: { cpu, memory: '2Gi' },
}));

function* checkApplication(spec: ClusterSpec, job: JobSpec, version: FlinkVersion): Generator<Finding> {
  if (!isAtLeast(version, 1, 11) && !spec.nativeJobClusterJob)
    yield invalid(['job', 'mode'], 'Application mode needs Flink 1.11 or later; use Detached');
  if (job.jarFile && !spec.nativeJobClusterJob && !jarFetcherOf(spec)) {
    yield unused(
      ['job', 'jarFile'],
      "Application mode loads the job from Flink's class path; put the jar in /opt/flink/usrlib of the JobManager and the TaskManagers, or from Flink 1.19 give its address",
    );
  }
  for (const name of POD_FIELD_NAMES) {
    if (job[name] === undefined || STOCK_RESOURCES.some((stock) => sameJson(stock, job[name]))) continue;
    yield unused(['job', name], `Application mode has no submitter pod; use spec.jobManager.${name}`);
  }
}

function* checkSubmitted(cluster: FlinkCluster, job: JobSpec): Generator<Finding> {
  yield* checkPod(cluster, job, 'submitter');
  if (!job.jarFile && !job.pyFile && !job.pyModule) {
    yield invalid(
      ['job'],
      'there is nothing to run; set jarFile, pyFile or pyModule, or use mode Application',
    );
  }
  if (/^((file|local):\/\/)?-/.test(job.jarFile ?? ''))
    yield invalid(['job', 'jarFile'], 'Flink would read it as an option; start it with ./');
  if (job.jarFile && isRemote(job.jarFile) && !jarFetcherOf(cluster.spec)) {
    const remedy =
      'the image must fetch FLINK_JOB_JAR_URI into /opt/flink/job, or else download it in an init container';
    yield unused(['job', 'jarFile'], `Flink downloads such jars from 1.19; before that, ${remedy}`);
  }
}

export function* checkJob(cluster: FlinkCluster, job: JobSpec, version: FlinkVersion): Generator<Finding> {
  const { spec } = cluster;
  yield* job.mode === 'Application' ? checkApplication(spec, job, version) : checkSubmitted(cluster, job);
  yield* checkLifecycle(job, ['job']);
  yield* checkJar(job);
  yield* checkState(spec, job, version);

  const { takeSavepointOnUpdate: newer, takeSavepointOnUpgrade: older } = job;
  if (newer !== undefined && older !== undefined && newer !== older) {
    yield invalid(
      ['job', 'takeSavepointOnUpgrade'],
      'it contradicts takeSavepointOnUpdate, its newer spelling; keep one of them',
    );
  }
  if (job.noLoggingToStdout && (job.mode === 'Application' || isAtLeast(version, 1, 10))) {
    yield unused(
      ['job', 'noLoggingToStdout'],
      'Flink 1.10 and later have no such switch; use spec.logConfig',
    );
  }
  if (job.savepointFormatType && !isAtLeast(version, 1, 15)) {
    yield unused(['job', 'savepointFormatType'], 'Flink before 1.15 writes only the canonical format');
  }
  const restSsl = ['security.ssl.rest.enabled', 'security.ssl.enabled'].find((key) => propertyOf(spec, key));
  if (restSsl && propertyOf(spec, restSsl)?.toLowerCase() === 'true') {
    const remedy = 'set security.ssl.rest.enabled to "false", and terminate TLS at spec.jobManager.ingress';
    yield refusal(['flinkProperties', restSsl], `Spillway follows the job over plain HTTP; ${remedy}`);
  }
}

function* checkJar({ jarFile = '', jarPullSecret }: JobSpec): Generator<Finding> {
  const isOci = jarFile.startsWith('oci://');
  if (isOci && !parseReference(jarFile))
    yield invalid(
      ['job', 'jarFile'],
      'this is not an OCI reference; write it like oci://registry.example.com/jobs/counter:1.2',
    );
  if (jarPullSecret && !isOci) yield unused(['job', 'jarPullSecret'], 'it applies only to an oci:// jarFile');
}

function* checkState(spec: ClusterSpec, job: JobSpec, version: FlinkVersion): Generator<Finding> {
  const takesCheckpoints =
    checkpointDirectoryOf(spec) ?? propertyOf(spec, 'execution.checkpointing.interval');
  if (takesCheckpoints && isAtLeast(version, 1, 15) && !canBeGuarded(spec)) {
    const lost = isHighlyAvailable(spec) ? '' : 'it stalls if its JobManager is lost, and ';
    const risk = `${lost}if it is deleted and created again, it does not find its state`;
    const remedy =
      'put execution.checkpointing.dir on an object store or HDFS, or on a volume that all pods mount (file://)';
    yield warning(['flinkProperties'], `no guard can read this job's checkpoints, so ${risk}; ${remedy}`);
  }
  if (spec.rollbackAfterSeconds !== undefined)
    yield unused(['rollbackAfterSeconds'], 'it is for session clusters; set spec.job.rollbackAfterSeconds');
  const directory = savepointDirectoryOf(spec);
  for (const field of ['autoSavepointSeconds', 'savepointGeneration'] as const)
    if (job[field] && !directory && !hasSavepointDirectory(spec))
      yield unused(['job', field], 'there is nowhere to put savepoints; set spec.job.savepointsDir');
  if (directory && !isDurable(spec, directory)) {
    const remedy =
      'mount one persistent volume there on the JobManager and the TaskManagers, or use an object store';
    yield warning(
      job.savepointsDir ? ['job', 'savepointsDir'] : ['flinkProperties'],
      `savepoints would vanish with the pods, so upgrades will stall; ${remedy}`,
    );
  }
}
