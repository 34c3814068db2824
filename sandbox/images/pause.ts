import { unpackedDebianFiles } from '../host/debian.ts';
import { pauseImageName } from '../inside/protocol.ts';
import type { Recipe } from './image.ts';

/** The first container of every pod, which only holds the pod's namespaces open. */
export const pauseImage: Recipe = {
  name: pauseImageName,
  layers: [
    {
      name: 'busybox',
      sources: { DEBIAN: { pin: 'busybox-static', fetch: unpackedDebianFiles } },
      script: `find "$DEBIAN/" -path '*/bin/busybox' -exec cp {} busybox ';'; test -x busybox`,
    },
  ],
  config: { Entrypoint: ['/busybox', 'sleep', 'inf'] },
};
