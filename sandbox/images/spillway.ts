import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import manifest from '../../package.json' with { type: 'json' };
import { nodejs } from '../tools.ts';
import { StopWaiting, waitFor } from '../wait.ts';
import { condaSource, type Layer, type Recipe } from './image.ts';
import { javaLayer } from './java.ts';

/** The program and the libraries that it loads from its prefix, without npm and the headers. */
const nodeLayer: Layer = {
  name: 'node',
  sources: { NODE: condaSource(nodejs) },
  script: `
    install -D "$NODE/bin/node" opt/node/bin/node
    ldd "$NODE/bin/node" | sed -n 's|.* => .*/prefix/bin/\\.\\./lib/\\(.*\\) (0x.*|\\1|p' | while read -r library; do
      install -D "$NODE/lib/$library" "opt/node/lib/$library"
    done
    opt/node/bin/node --version
  `,
};

const bundleLayer = (dist: URL, tag: string): Layer => ({
  name: `spillway-bundle-${tag}`,
  files: () => waitFor('dist/ to hold one whole build', () => readBundle(dist), { timeoutMs: 10_000 }),
  script: `
    mkdir -p opt/spillway/dist usr/local/bin
    install -m 755 "$FILES"/* opt/spillway/dist
    echo '{ "type": "module" }' >opt/spillway/package.json
    ln -s /opt/spillway/dist/spillway.js usr/local/bin/spillway
  `,
});

/** The files of dist/, or undefined if a build replaced them meanwhile. A build writes the entry last. */
async function readBundle(dist: URL): Promise<Record<string, string> | undefined> {
  const read = (name: string): Promise<string> => readFile(new URL(name, dist), 'utf8');
  if (!existsSync(dist)) throw new StopWaiting("Spillway's image needs dist/: run `make build`.");
  const entry = await read('spillway.js');
  const files: Record<string, string> = {};
  for (const name of (await readdir(dist)).sort()) {
    if (name.endsWith('.js')) files[name] = await read(name);
  }
  return files['spillway.js'] === entry ? files : undefined;
}

/** A stand-in for what the Dockerfile builds, holding the bundle in `dist`. */
export const spillwayImageFrom = (dist: URL, tag: string): Recipe => ({
  name: `spillway:${tag}`,
  layers: [javaLayer, nodeLayer, bundleLayer(dist, tag)],
  config: {
    Entrypoint: ['spillway'],
    Cmd: ['--help'],
    User: '9999:9999',
    Env: [
      // Conda's OpenSSL looks under the path where it was installed, which the pod's user may not enter.
      'OPENSSL_CONF=/dev/null',
      'PATH=/opt/node/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
    ],
  },
});

export const spillwayImage = spillwayImageFrom(new URL('../../dist/', import.meta.url), manifest.version);
