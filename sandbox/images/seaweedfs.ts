import { seaweedfs } from '../tools.ts';
import { condaSource, type Recipe } from './image.ts';
import { javaLayer } from './java.ts';

/** An S3 server. The base is there for its shell and curl, which make the bucket. */
export const seaweedfsImage: Recipe = {
  name: seaweedfs.packages.join().replace('=', ':'),
  layers: [
    javaLayer,
    {
      name: 'seaweedfs',
      sources: { SEAWEEDFS: condaSource(seaweedfs) },
      script: 'install -D "$SEAWEEDFS/bin/weed" usr/local/bin/weed',
    },
  ],
  config: { Entrypoint: ['weed'], Env: ['PATH=/usr/local/bin:/usr/bin:/bin'] },
};
