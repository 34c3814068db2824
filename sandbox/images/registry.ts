import { unpackDebian } from '../host/debian.ts';
import type { Progress } from '../progress.ts';
import type { Recipe } from './image.ts';

/** A directory that holds Debian's registry as `usr/bin/docker-registry`. */
export function unpackedRegistry(progress: Progress): Promise<string> {
  return unpackDebian('docker-registry', ['docker-registry'], progress);
}

const configPath = '/etc/docker/registry/config.yml';

const config = `version: 0.1
storage:
  filesystem:
    rootdirectory: /var/lib/registry
http:
  addr: :5000
`;

// The program is built for the host's Debian, so it takes the host's C library with it.
const assemble = `
  mkdir -p bin etc/docker/registry var/lib/registry
  cp "$DEBIAN/usr/bin/docker-registry" bin/registry
  for library in $(ldd bin/registry | grep -o '/[^ ]*'); do cp --parents --dereference "$library" .; done
  printf %s "$CONFIG" >.${configPath}
`;

/** A stand-in for the official image, with its port, paths and `REGISTRY_*` variables, but with no shell. */
export const registryImage: Recipe = {
  name: 'registry:2',
  layers: [
    {
      name: 'docker-registry',
      script: assemble,
      sources: { DEBIAN: { pin: 'docker-registry', fetch: unpackedRegistry } },
      texts: { CONFIG: config },
    },
  ],
  config: {
    Entrypoint: ['/bin/registry', 'serve'],
    Cmd: [configPath],
    ExposedPorts: { '5000/tcp': {} },
    Env: ['PATH=/bin'],
  },
};
