// The rules about the tkestack fork's two native modes. They read the spec as written, before `withOneMode`.
import type { ClusterModel } from '../../engines/flink/model/cluster.ts';
import { isRemote, jarFetcherOf } from '../../engines/flink/model/jar.ts';
import { propertyOf } from '../../engines/flink/model/properties.ts';
import { isAtLeast } from '../../engines/flink/model/version.ts';
import { fitsFlatFile, readsYamlFile, UNFIT_FOR_FLAT_FILE } from '../../engines/flink/render/config-files.ts';
import { nativeDefaultProperties } from '../../engines/flink/render/native.ts';
import type { FieldPath, Finding } from '../../schema/finding.ts';
import { invalid, refusal, unused, warning } from '../../schema/spec-findings.ts';
import type { FlinkClusterSpec } from './spec.ts';

const FLINK_DECIDES =
  'in the native modes Flink starts the TaskManagers that its jobs need; remove the field';

function* checkModes(spec: FlinkClusterSpec, model: ClusterModel): Generator<Finding> {
  const { nativeJobClusterJob: application, nativeSessionClusterJob: session, job } = spec;
  if (application && session)
    yield unused(['nativeSessionClusterJob'], 'nativeJobClusterJob replaces it; keep one of them');
  if (job && !application)
    yield unused(['job'], 'a native session cluster has no job of its own; use a FlinkJob');
  if (application && job?.jarFile)
    yield unused(['job', 'jarFile'], 'nativeJobClusterJob.jarFile replaces it');
  if (application && isRemote(application.jarFile) && !jarFetcherOf(model))
    yield invalid(
      ['nativeJobClusterJob', 'jarFile'],
      'Flink downloads such jars from 1.19; put the jar in the image',
    );
  const type = session?.flinkRestServiceType;
  if (type && !/^(ClusterIP|NodePort|LoadBalancer|Headless_ClusterIP)$/i.test(type)) {
    yield invalid(
      ['nativeSessionClusterJob', 'flinkRestServiceType'],
      'it must be ClusterIP, NodePort, LoadBalancer or Headless_ClusterIP',
    );
  }
}

/** These fields become properties, and in Flink's older file a line break would start another property. */
function* checkFlatValues({
  nativeSessionClusterJob,
  nativeJobClusterJob,
  image,
}: FlinkClusterSpec): Generator<Finding> {
  const { flinkClusterID, ...session } = nativeSessionClusterJob ?? {};
  const values: [FieldPath, unknown][] = [
    ...Object.entries(session).map(([key, value]): [FieldPath, unknown] => [
      ['nativeSessionClusterJob', key],
      value,
    ]),
    [['nativeJobClusterJob', 'restServiceAnnotations'], nativeJobClusterJob?.restServiceAnnotations],
    ...(image.pullSecrets ?? []).map(({ name }, i): [FieldPath, unknown] => [
      ['image', 'pullSecrets', i, 'name'],
      name,
    ]),
  ];
  for (const [path, value] of values)
    if (typeof value === 'string' && !fitsFlatFile(value.trimEnd())) yield invalid(path, UNFIT_FOR_FLAT_FILE);
}

export function* checkNative(spec: FlinkClusterSpec, model: ClusterModel): Generator<Finding> {
  const { owner, version } = model;
  const field = spec.nativeJobClusterJob ? 'nativeJobClusterJob' : 'nativeSessionClusterJob';
  yield* checkModes(spec, model);
  if (!readsYamlFile(version)) yield* checkFlatValues(spec);
  if ((spec[field]?.flinkClusterID || owner.name) !== owner.name)
    yield unused([field, 'flinkClusterID'], 'the cluster id is always the name of this resource');
  if (!isAtLeast(version, 1, 13))
    yield warning(
      [field],
      'before Flink 1.13 its pods take no template and no owner, so Spillway cannot manage them; upgrade Flink',
    );
  const { replicas, horizontalPodAutoscaler, deploymentType } = spec.taskManager;
  // 3 is the CRD's default.
  if (replicas !== 3) yield unused(['taskManager', 'replicas'], FLINK_DECIDES);
  if (horizontalPodAutoscaler) yield unused(['taskManager', 'horizontalPodAutoscaler'], FLINK_DECIDES);
  if (deploymentType !== 'StatefulSet') yield unused(['taskManager', 'deploymentType'], FLINK_DECIDES);
  if (model.podGroup)
    yield refusal(
      [field],
      'pods that Flink starts one by one cannot be gang-scheduled; remove the batch scheduler',
    );
  for (const [key, value] of Object.entries(nativeDefaultProperties(model))) {
    if ((propertyOf(model, key) ?? value) !== value)
      yield warning(
        ['flinkProperties', key],
        `it overrides the value ${value} that the rest of the spec gives; keep one of them`,
      );
  }
}
