// The guard's container that tries, before a job is stopped, what its next launch will read and write.
import type { IContainer } from 'kubernetes-models/v1';
import type { ClusterSpec } from '../model/spec.ts';
import { guardContainer } from './helper-containers.ts';
import { withBridgeFor } from './bridge.ts';
import { CONFIG_DIRECTORY } from './scripts.ts';

export interface StoreProbe {
  image: string;
  /** It must be writable. Absent if the launch has no guard. */
  store?: string;
  /** A savepoint that must exist. */
  state?: string;
}

export function probeContainer(spec: ClusterSpec, { image, store, state }: StoreProbe): IContainer {
  const args = ['probe', CONFIG_DIRECTORY, ...(store ? [store] : []), ...(state ? [`--state=${state}`] : [])];
  return withBridgeFor(guardContainer(spec, image, args), spec, [store, state]);
}
