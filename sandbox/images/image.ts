import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { cached } from '../cache.ts';
import { run } from '../command.ts';
import { type CondaPackages, installConda } from '../conda.ts';
import { systemPath } from '../host/debian.ts';
import { type Progress, step } from '../progress.ts';
import { retireOthers } from './retire.ts';

export interface Layer {
  name: string;
  /** Shell commands that fill the current directory, which stands for `/`. */
  script: string;
  /** Directories that the script reads, by variable name. They are fetched only if the layer is built. */
  sources?: Record<string, Source>;
  /** Text that the script reads, by variable name. */
  texts?: Record<string, string>;
  /** Files from the checkout, by name, in `$FILES`. They change often, so old builds leave the cache. */
  files?: () => Promise<Record<string, string>>;
}

export interface Source {
  /** Whatever decides the directory's content. A change rebuilds the layer. */
  pin: unknown;
  fetch(progress: Progress): Promise<string>;
}

export interface Recipe {
  name: string;
  layers: Layer[];
  /** The `config` section of an OCI image configuration. */
  config: {
    Entrypoint: string[];
    Cmd?: string[];
    Env?: string[];
    User?: string;
    WorkingDir?: string;
    ExposedPorts?: object;
  };
}

export function condaSource(packages: CondaPackages): Source {
  return { pin: packages, fetch: (progress) => installConda(packages, progress) };
}

/** A directory that holds another layer as `layer.tar`. */
export function layerSource(layer: Layer): Source {
  return { pin: layer, fetch: (progress) => buildLayer(layer, progress) };
}

/** Builds an image, and returns a directory laid out as a `docker save` archive, with links for layers. */
export async function buildImage(recipe: Recipe, progress: Progress): Promise<string> {
  const layers = await Promise.all(recipe.layers.map((layer) => buildLayer(layer, progress)));
  const digests = await Promise.all(layers.map((layer) => readFile(join(layer, 'digest'), 'utf8')));
  const image = await cached(`image-${recipe.name}`, [recipe.config, layers, digests], async (directory) => {
    const files = layers.map((layer) => `${basename(layer)}.tar`);
    for (const layer of layers) {
      await symlink(join(layer, 'layer.tar'), join(directory, `${basename(layer)}.tar`));
    }
    const config = {
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      os: 'linux',
      config: recipe.config,
      rootfs: { type: 'layers', diff_ids: digests },
    };
    const manifest = [{ Config: 'config.json', RepoTags: [recipe.name], Layers: files }];
    await writeFile(join(directory, 'config.json'), JSON.stringify(config));
    await writeFile(join(directory, 'manifest.json'), JSON.stringify(manifest));
  });
  if (recipe.layers.some((layer) => layer.files)) await retireOthers(image);
  return image;
}

/** Hands a built image to a containerd, which files a short name under the default registry. */
export async function importImage(image: string, ctr: string, socket: string): Promise<void> {
  const script = 'tar --dereference -cf - -- * | "$0" --address "$1" --namespace k8s.io images import -';
  await run('sh', ['-c', script, ctr, socket], { cwd: image, timeoutMs: 10 * 60_000 });
}

async function buildLayer(layer: Layer, progress: Progress): Promise<string> {
  const files = await layer.files?.();
  const entry = await cached(`layer-${layer.name}`, { ...layer, files }, async (directory) => {
    const copies = join(directory, 'files');
    await mkdir(copies);
    for (const [name, text] of Object.entries(files ?? {})) await writeFile(join(copies, name), text);
    const env: Record<string, string> = { ...layer.texts, FILES: copies, PATH: systemPath };
    for (const [variable, source] of Object.entries(layer.sources ?? {})) {
      env[variable] = await source.fetch(progress);
    }
    // The files are assembled in memory, in namespaces that end with this process, so that an
    // interrupted debootstrap leaves neither a mount nor a process.
    const isolated = ['--pdeathsig', 'KILL', 'unshare', '--pid', '--fork', '--kill-child', '--mount-proc'];
    const script = `umask 022; mkdir root; mount -t tmpfs -o mode=755 tmpfs root
      (cd root; ${layer.script})
      tar --numeric-owner --one-file-system -C root -cf layer.tar .`;
    await step(progress, `Building the image layer ${layer.name}`, () =>
      run('setpriv', [...isolated, 'sh', '-ec', script], { cwd: directory, env, timeoutMs: 20 * 60_000 }),
    );
    const hash = createHash('sha256');
    await pipeline(createReadStream(join(directory, 'layer.tar')), hash);
    await writeFile(join(directory, 'digest'), `sha256:${hash.digest('hex')}`);
    await rm(copies, { recursive: true });
  });
  if (files) await retireOthers(entry);
  return entry;
}
