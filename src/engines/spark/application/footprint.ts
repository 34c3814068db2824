// The pods that an application asks for and the objects that it refers to, so that a hub can place it.
import type { PodSet, ObjectReference } from '../../../contracts/interpreter.ts';
import { coreReferences, referencesOfPod } from '../../../contracts/pod-references.ts';
import { hasExecutorPods, isDynamic } from '../driver/properties.ts';
import { sparkContainerOf } from '../driver/render-input.ts';
import { renderDriver } from '../driver/render.ts';
import { resourcesOf } from '../driver/sizing.ts';
import { ON_DEMAND, volumeKeysOf } from '../driver/volumes.ts';
import type { SparkApplicationModel } from '../model/application.ts';
import { K8S, mapUnder, under } from '../model/conf.ts';

export function applicationPodSets(application: SparkApplicationModel): PodSet[] {
  const { conf, main, podTemplates } = application;
  const driver = { name: 'driver', replicas: 1, pod: renderDriver(application, 0).pod.spec };
  if (!hasExecutorPods(conf)) return [driver];
  const counts = [
    'spark.executor.instances',
    ...(isDynamic(conf)
      ? ['minExecutors', 'initialExecutors'].map((key) => `spark.dynamicAllocation.${key}`)
      : []),
  ]
    .map((key) => Number.parseInt(conf[key] ?? ''))
    .filter((count) => count >= 0);
  const given = podTemplates.executor;
  const own = sparkContainerOf(given, conf, 'executor');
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

/** What the pods and Ingresses need, except the objects that are made for each attempt. */
export function applicationDependencies(application: SparkApplicationModel): ObjectReference[] {
  const { conf, podTemplates, routes, confFromSecrets } = application;
  const { pod, driverResources } = renderDriver(application, 0);
  // The executors' claims that Spark does not make.
  const claims = volumeKeysOf(conf, 'executor')
    .map(({ settings }) => mapUnder(settings, 'options'))
    .filter(
      ({ claimName, storageClass, sizeLimit }) =>
        !claimName?.includes(ON_DEMAND) && !(storageClass && sizeLimit),
    );
  return [
    ...referencesOfPod(pod.spec),
    ...referencesOfPod(podTemplates.executor?.spec ?? {}),
    ...coreReferences('Secret', [
      ...under(conf, `${K8S}.executor.secrets`).map(([name]) => name),
      ...under(conf, `${K8S}.executor.secretKeyRef`).map(([, reference]) => reference.split(':')[0]),
      ...routes.flatMap(({ tlsSecrets = [] }) => tlsSecrets),
      ...confFromSecrets.map(({ secretKeyRef }) => secretKeyRef.name),
    ]),
    ...coreReferences('ServiceAccount', [conf[`${K8S}.authenticate.executor.serviceAccountName`]]),
    ...coreReferences(
      'PersistentVolumeClaim',
      claims.map(({ claimName }) => claimName),
    ),
  ].filter(
    ({ kind, name }) => !driverResources.some((own) => own.kind === kind && own.metadata.name === name),
  );
}
