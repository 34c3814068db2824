// The memory, CPU and devices of a driver or an executor, worked out as Spark does.
import type { IResourceRequirements } from 'kubernetes-models/v1';
import type { MainApplication } from '../model/application.ts';
import { isOn, K8S, mibOf, under, type Conf } from '../model/conf.ts';

/** Python and R do their work outside the heap. Executors inherit this factor. */
export function overheadFactorOf(conf: Conf, { type }: MainApplication): string {
  return conf[`${K8S}.memoryOverheadFactor`] ?? (type === 'java' ? '0.1' : '0.4');
}

/** Spark's launcher puts the driver's size after -Xmx unchanged, and the JVM knows fewer units than Spark. */
export function driverHeapOf(conf: Conf): string | undefined {
  const size = conf['spark.driver.memory'];
  const mib = mibOf(size);
  return mib === undefined || /^\d+[kmgt]$/i.test(size ?? '') ? size : `${mib}m`;
}

function memoryMibOf(conf: Conf, role: 'driver' | 'executor', main: MainApplication): number {
  const size = (key: string): number | undefined => mibOf(conf[`spark.${key}`]);
  const heap = size(`${role}.memory`) ?? 1024;
  const factor = Number(conf[`spark.${role}.memoryOverheadFactor`] ?? overheadFactorOf(conf, main));
  const overhead =
    size(`${role}.memoryOverhead`) ??
    Math.max(Math.trunc(factor * heap), size(`${role}.minMemoryOverhead`) ?? 384);
  if (role === 'driver') return heap + overhead;
  // A bare number is in bytes for the off-heap size, and in MiB for the others.
  const offHeap = isOn(conf['spark.memory.offHeap.enabled']) && conf['spark.memory.offHeap.size'];
  const python = main.type === 'python' && size('executor.pyspark.memory');
  return heap + overhead + ((offHeap && mibOf(offHeap.replace(/\d$/, '$&b'))) || 0) + (python || 0);
}

/** The devices, such as GPUs, for which an amount is set. */
export function devicesOf(conf: Conf, role: string): { name: string; amount: string; vendor?: string }[] {
  return under(conf, `spark.${role}.resource`).flatMap(([key, amount]) => {
    const name = /^([^.]+)\.amount$/.exec(key)?.[1];
    return name && amount !== '0'
      ? [{ name, amount, vendor: conf[`spark.${role}.resource.${name}.vendor`] }]
      : [];
  });
}

/** What Spark asks of Kubernetes for the container, laid over what its template asks. */
export function resourcesOf(
  conf: Conf,
  role: 'driver' | 'executor',
  main: MainApplication,
  template: IResourceRequirements = {},
): IResourceRequirements {
  const memory = `${memoryMibOf(conf, role, main)}Mi`;
  const cpu = conf[`${K8S}.${role}.request.cores`] ?? conf[`spark.${role}.cores`] ?? '1';
  const cpuLimit = conf[`${K8S}.${role}.limit.cores`];
  const devices = devicesOf(conf, role).map(
    ({ name, amount, vendor }) => [`${vendor}/${name}`, amount] as const,
  );
  return {
    ...template,
    requests: { ...template.requests, cpu, memory },
    limits: {
      ...template.limits,
      ...(cpuLimit && { cpu: cpuLimit }),
      memory,
      ...Object.fromEntries(devices),
    },
  };
}
