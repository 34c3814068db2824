// What a hub needs to know about Spark's kinds.
import { withDefaults } from '../../schema/defaults.ts';
import type { CopyHealth, Interpreter, PodSet, ObjectReference } from '../../contracts/interpreter.ts';
import { coreReferences, referencesOfPod } from '../../contracts/pod-references.ts';
import type { SecretSetting } from '../../schema/secrets/secret-settings.ts';
import { nextAttempt } from './application/restart.ts';
import { isStatefulSet } from './cluster/plan.ts';
import { configMapNameOf, renderCluster } from './cluster/render.ts';
import { buildRenderInput, sparkContainerOf } from './driver/render-input.ts';
import { hasExecutorPods, isDynamic } from './driver/properties.ts';
import { renderDriver } from './driver/render.ts';
import { resourcesOf } from './driver/sizing.ts';
import { ON_DEMAND, volumeKeysOf } from './driver/volumes.ts';
import { applicationSpecSchema, SPARK_APPLICATIONS, type SparkApplication } from './model/application.ts';
import { SPARK_CLUSTERS, type SparkCluster } from './model/cluster.ts';
import { K8S, mapUnder, under } from './model/conf.ts';
import { GROUP, ROLE_LABEL } from './model/names.ts';
import { stageOf } from './model/states.ts';

const filled = (application: SparkApplication): SparkApplication => ({
  ...application,
  spec: withDefaults(applicationSpecSchema, application.spec),
});

function healthOf({ metadata, status }: SparkApplication | SparkCluster, isWell: boolean): CopyHealth {
  if (status?.observedGeneration !== metadata.generation) return 'Unknown';
  const summary = status?.conditions?.find(({ type }) => type === 'Ready');
  // Neither a suspended workload nor one that runs with a refused edit would do better elsewhere.
  return isWell || summary?.status === 'True' || summary?.reason === 'Suspended' ? 'Healthy' : 'Unhealthy';
}

function podSetsOf(template: SparkApplication): PodSet[] {
  const application = filled(template);
  const { conf, main, spec } = buildRenderInput(application);
  const driver = { name: 'driver', replicas: 1, pod: renderDriver(application).pod.spec };
  if (!hasExecutorPods(conf)) return [driver];
  const counts = [
    'spark.executor.instances',
    ...(isDynamic(conf)
      ? ['minExecutors', 'initialExecutors'].map((key) => `spark.dynamicAllocation.${key}`)
      : []),
  ]
    .map((key) => Number.parseInt(conf[key] ?? ''))
    .filter((count) => count >= 0);
  const given = spec.executorSpec?.podTemplateSpec;
  const own = sparkContainerOf(given, conf[`${K8S}.executor.podTemplateContainerName`]);
  const sidecars = (given?.spec?.containers ?? [])
    .filter((each) => each !== own)
    .map((each) => ({ name: '', ...each }));
  const containers = [
    ...sidecars,
    { name: 'executor', resources: resourcesOf(conf, 'executor', main, own?.resources) },
  ];
  const replicas = counts.length > 0 ? Math.max(...counts) : isDynamic(conf) ? 0 : 2;
  return [
    driver,
    { name: 'executor', replicas, pod: { containers, initContainers: given?.spec?.initContainers } },
  ];
}

/** The SparkCluster that a master's URL leads to, if that is in this namespace. */
function clusterAt(master: string, namespace: string): string | undefined {
  const [, name, where = namespace] =
    /^spark:\/\/([a-z\d-]+)-master-svc(?:\.([a-z\d-]+)(?:\.svc(?:\.[a-z\d.-]+)?)?)?:\d+$/.exec(master) ?? [];
  return where === namespace ? name : undefined;
}

const secretsOfSettings = (settings: SecretSetting[] = []): string[] =>
  settings.map(({ secretKeyRef }) => secretKeyRef.name);

function dependenciesOf(template: SparkApplication): ObjectReference[] {
  const application = filled(template);
  const { conf, spec, namespace } = buildRenderInput(application);
  const { pod, driverResources } = renderDriver(application);
  // Those that Spark does not make.
  const claims = volumeKeysOf(conf, 'executor')
    .map(({ settings }) => mapUnder(settings, 'options'))
    .filter(
      ({ claimName, storageClass, sizeLimit }) =>
        !claimName?.includes(ON_DEMAND) && !(storageClass && sizeLimit),
    );
  const cluster = clusterAt(conf['spark.master'] ?? '', namespace);
  const tls = (spec.driverServiceIngressList ?? []).flatMap(({ ingressSpec }) => ingressSpec?.tls ?? []);
  return [
    ...referencesOfPod(pod.spec),
    ...referencesOfPod(spec.executorSpec?.podTemplateSpec?.spec ?? {}),
    ...coreReferences('Secret', [
      ...under(conf, `${K8S}.executor.secrets`).map(([name]) => name),
      ...under(conf, `${K8S}.executor.secretKeyRef`).map(([, reference]) => reference.split(':')[0]),
      ...tls.map(({ secretName }) => secretName),
      ...secretsOfSettings(spec.sparkConfFrom),
    ]),
    ...coreReferences('ServiceAccount', [conf[`${K8S}.authenticate.executor.serviceAccountName`]]),
    ...coreReferences(
      'PersistentVolumeClaim',
      claims.map(({ claimName }) => claimName),
    ),
    ...(cluster ? [{ apiVersion: SPARK_CLUSTERS.apiVersion, kind: SPARK_CLUSTERS.kind, name: cluster }] : []),
  ].filter(
    ({ kind, name }) => !driverResources.some((own) => own.kind === kind && own.metadata.name === name),
  );
}

/** From the moment that its last attempt ends, well or badly. */
function isFinished(live: SparkApplication): boolean {
  const { status = {} } = live;
  const stage = stageOf(status.currentState);
  if (stage !== 'ended') return stage === 'over';
  return typeof nextAttempt(status, filled(live).spec.applicationTolerations.restartConfig) !== 'object';
}

export const sparkApplicationInterpreter: Interpreter<SparkApplication> = {
  group: GROUP,
  kind: SPARK_APPLICATIONS.kind,
  podSets: podSetsOf,
  isSingle: () => true,
  dependencies: dependenciesOf,
  review: (template) =>
    filled(template).spec.applicationTolerations.ttlAfterStopMillis < 0
      ? []
      : [
          {
            severity: 'ignored',
            path: ['spec', 'applicationTolerations', 'ttlAfterStopMillis'],
            message:
              'a copy that deleted itself unseen would be made again, so only its kept resources expire; delete the template',
          },
        ],
  prune(copy) {
    const tolerations = copy.spec.applicationTolerations;
    const { ttlAfterStopMillis: ttl, resourceRetainDurationMillis: kept } =
      filled(copy).spec.applicationTolerations;
    if (ttl < 0) return;
    tolerations.ttlAfterStopMillis = -1;
    if (kept < 0 || kept > ttl) tolerations.resourceRetainDurationMillis = ttl;
  },
  health: (live) =>
    healthOf(
      live,
      /^Running(Healthy|WithPartial)/.test(live.status?.currentState?.currentStateSummary ?? ''),
    ),
  isFinished,
  mirrorsStatus: true,
};

function podSetsOfCluster(cluster: SparkCluster): PodSet[] {
  return renderCluster(cluster)
    .filter(isStatefulSet)
    .map(({ metadata, spec }) => ({
      name: metadata.labels?.[ROLE_LABEL] ?? '',
      replicas: spec.replicas ?? 1,
      pod: spec.template?.spec as PodSet['pod'],
    }));
}

export const sparkClusterInterpreter: Interpreter<SparkCluster> = {
  group: GROUP,
  kind: SPARK_CLUSTERS.kind,
  podSets: podSetsOfCluster,
  dependencies: (cluster) => [
    ...podSetsOfCluster(cluster)
      .flatMap(({ pod }) => referencesOfPod(pod))
      // The operator makes these two, under one name.
      .filter(
        ({ kind, name }) => !['ConfigMap', 'Secret'].includes(kind) || name !== configMapNameOf(cluster),
      ),
    ...coreReferences('Secret', secretsOfSettings(cluster.spec.sparkConfFrom)),
  ],
  health(live) {
    const { wanted = 0, registered = 0 } = live.status?.workers ?? {};
    return healthOf(live, registered > 0 && registered >= wanted);
  },
  mirrorsStatus: true,
};
