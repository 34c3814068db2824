// The guard's container that tries, before a job is stopped, what its next launch will read and write.
import type { IContainer } from 'kubernetes-models/v1';
import type { ClusterModel } from '../model/cluster.ts';
import { withBridgeFor } from './bridge.ts';
import { guardContainer } from './helper-containers.ts';
import { CONFIG_DIRECTORY } from './scripts.ts';

export interface StoreProbe {
  image: string;
  /** The store, which must be writable. Absent if the launch has no guard. */
  store?: string;
  /** A savepoint that must exist. */
  state?: string;
  /** A run that the store must hold. */
  run?: string;
}

export function probeContainer(model: ClusterModel, { image, store, state, run }: StoreProbe): IContainer {
  const args = [
    'probe',
    CONFIG_DIRECTORY,
    ...[store, run, state && `--state=${state}`].flatMap((each) => each || []),
  ];
  return withBridgeFor(guardContainer(model, image, args), model, [store, state]);
}
