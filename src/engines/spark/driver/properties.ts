// The driver's `spark.properties`: the user's, with what spark-submit would add.
import { isOn, itemsOf, K8S, verbatimIn, type Conf } from '../model/conf.ts';
import type { DriverRenderInput } from './render-input.ts';
import { driverHeapOf, overheadFactorOf } from './sizing.ts';

export const podNameOf = ({ conf, id }: DriverRenderInput): string =>
  conf[`${K8S}.driver.pod.name`] || `${id}-driver`;

export const isDynamic = (conf: Conf): boolean => isOn(conf['spark.dynamicAllocation.enabled']);

/** Whether the driver makes pods for its executors. A standalone cluster, or the driver itself, may run them. */
export function hasExecutorPods(conf: Conf): boolean {
  return isOnKubernetes(conf) && !conf[`${K8S}.driver.master`]?.startsWith('local');
}

const masterOf = (conf: Conf): string =>
  conf['spark.master'] || `${conf['spark.master.url.prefix'] || 'k8s://'}https://kubernetes.default.svc`;

const isOnKubernetes = (conf: Conf): boolean => !/^(spark:|local|yarn)/.test(masterOf(conf));

function defaultsOf({ conf, owner, restartPolicy }: DriverRenderInput): Conf {
  const isKept = !isDynamic(conf) && restartPolicy.when === 'never';
  // Only on Kubernetes does Spark make up the secret that authentication needs.
  const secured = isOnKubernetes(conf) ? 'true' : undefined;
  return {
    'spark.app.name': owner.metadata.name,
    'spark.authenticate': secured,
    'spark.io.encryption.enabled': secured,
    [`${K8S}.driver.annotateExitException`]: 'true',
    [`${K8S}.executor.useDriverPodIP`]: 'true',
    [`${K8S}.executor.deleteOnTermination`]: isKept ? 'false' : undefined,
  };
}

/** The driver's `spark.properties`, before the features add to it. */
export function driverProperties(input: DriverRenderInput): Conf {
  const { conf, rawConf, main, naming, namespace, id } = input;
  const adding = (key: string, uris: string[]): Conf => ({
    [key]: [...new Set([...uris, ...itemsOf(conf[key])])].join(',') || undefined,
  });
  const labels = Object.entries({ ...naming.labels, ...naming.selector }).flatMap(([key, value]) =>
    ['driver', 'driver.service', 'executor'].map((whose) => [`${K8S}.${whose}.label.${key}`, value] as const),
  );
  return {
    ...defaultsOf(input),
    ...conf,
    ...verbatimIn(rawConf),
    ...adding('spark.jars', main.jars),
    ...adding('spark.files', main.files),
    ...adding('spark.submit.pyFiles', main.pyFiles),
    ...Object.fromEntries(labels),
    'spark.master': masterOf(conf),
    'spark.app.id': id,
    'spark.driver.memory': driverHeapOf(conf),
    [`${K8S}.namespace`]: namespace,
    [`${K8S}.driver.pod.name`]: podNameOf(input),
    [`${K8S}.submitInDriver`]: 'true',
    [`${K8S}.resource.type`]: main.type,
    [`${K8S}.memoryOverheadFactor`]: overheadFactorOf(conf, main),
  };
}
