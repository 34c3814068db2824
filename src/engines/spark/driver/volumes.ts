// The volumes that `spark.kubernetes.{driver,executor}.volumes.*` describe, and scratch space.
import type { IVolume } from 'kubernetes-models/v1';
import { literally } from '../../../schema/expansion.ts';
import { digest } from '../../../schema/json.ts';
import { VOLUME_CLAIMS } from '../../../kube/resources.ts';
import { isOn, itemsOf, K8S, mapUnder, under, type Conf } from '../model/conf.ts';
import { child, unlessEmpty } from '../model/objects.ts';
import type { DriverRenderInput, FeatureOutput } from './render-input.ts';

export const ON_DEMAND = 'OnDemand';
const SCRATCH = 'spark-local-dir-';

export interface VolumeKeys {
  type: string;
  name: string;
  /** What all of the volume's keys start with. */
  prefix: string;
  /** The values, by the rest of the key, such as `mount.path`. */
  settings: Conf;
}

export function volumeKeysOf(conf: Conf, role: 'driver' | 'executor'): VolumeKeys[] {
  const root = `${K8S}.${role}.volumes`;
  const volumes = new Map<string, [string, string][]>();
  for (const [key, value] of under(conf, root)) {
    const volume = key.split('.', 2).join('.');
    const settings = volumes.get(volume) ?? [];
    if (key !== volume) settings.push([key.slice(volume.length + 1), value]);
    volumes.set(volume, settings);
  }
  return [...volumes.keys()].sort().map((volume) => {
    const [type = '', name = ''] = volume.split('.');
    return {
      type,
      name,
      prefix: `${root}.${volume}`,
      settings: Object.fromEntries(volumes.get(volume) ?? []),
    };
  });
}

function sourceOf({ type, settings }: VolumeKeys, claimName: string): Omit<IVolume, 'name'> {
  const { medium, sizeLimit, server = '', path = '', type: pathType } = mapUnder(settings, 'options');
  if (type === 'hostPath') return { hostPath: { path, type: pathType as 'File' | undefined } };
  if (type === 'nfs') return { nfs: { server, path } };
  if (type === 'emptyDir') return { emptyDir: { medium, sizeLimit } };
  return { persistentVolumeClaim: { claimName, readOnly: isOn(settings['mount.readOnly']) } };
}

export function configuredVolumes({ conf, id, labels }: DriverRenderInput): FeatureOutput {
  const accessMode = isOn(conf[`${K8S}.legacy.useReadWriteOnceAccessMode`])
    ? 'ReadWriteOnce'
    : 'ReadWriteOncePod';
  const result: Required<Pick<FeatureOutput, 'volumes' | 'objects' | 'namedClaims'>> = {
    volumes: [],
    objects: [],
    namedClaims: [],
  };
  for (const keys of volumeKeysOf(conf, 'driver')) {
    const { name, type, settings } = keys;
    const { path = '', subPath, subPathExpr, readOnly } = mapUnder(settings, 'mount');
    const { claimName = '', storageClass, sizeLimit } = mapUnder(settings, 'options');
    const index = result.objects.length + result.namedClaims.length;
    const claim = claimName.replaceAll(ON_DEMAND, `${id}-driver-pvc-${index}`);
    result.volumes.push({
      volume: { name, ...sourceOf(keys, claim) },
      mount: { mountPath: path, subPath, subPathExpr, readOnly: isOn(readOnly) },
    });
    if (type !== 'persistentVolumeClaim' || !storageClass || !sizeLimit) continue;
    const metadata = {
      name: claim,
      labels: mapUnder(settings, 'label'),
      annotations: unlessEmpty(mapUnder(settings, 'annotation')),
    };
    const resources = { requests: { storage: sizeLimit } };
    const body = { spec: { storageClassName: storageClass, accessModes: [accessMode], resources } };
    if (claimName.includes(ON_DEMAND)) result.objects.push(child(VOLUME_CLAIMS, metadata, labels, body));
    // A named claim lacks the attempt's labels, since a driver that stops deletes the claims that have them.
    else result.namedClaims.push(child(VOLUME_CLAIMS, metadata, {}, body));
  }
  return result;
}

/** Mounts that are named as scratch space, or else an emptyDir for each of `spark.local.dir`. */
export function scratchVolumes(input: DriverRenderInput): FeatureOutput {
  const { conf, container, namespace, id } = input;
  const configured = (configuredVolumes(input).volumes ?? []).map(({ volume, mount }) => ({
    ...mount,
    name: volume.name,
  }));
  const mounted = [...(container.volumeMounts ?? []), ...configured]
    .filter(({ name }) => name.startsWith(SCRATCH))
    .map(({ mountPath }) => mountPath);
  const wanted = itemsOf(conf['spark.local.dir'] || `/var/data/spark-${digest([namespace, id], 16)}`);
  const made = mounted.length > 0 ? [] : wanted;
  const medium = isOn(conf[`${K8S}.local.dirs.tmpfs`]) ? 'Memory' : undefined;
  return {
    env: [{ name: 'SPARK_LOCAL_DIRS', value: literally([...mounted, ...made].join(',')) }],
    volumes: made.map((mountPath, index) => ({
      volume: { name: `${SCRATCH}${index + 1}`, emptyDir: { medium } },
      mount: { mountPath },
    })),
  };
}
