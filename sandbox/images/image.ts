// Builds container images from recipes, with no Docker and no registry. Layers are cached.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { cached } from '../cache.ts';
import { run } from '../command.ts';
import { type CondaPackages, installConda } from '../conda.ts';
import { systemPath } from '../host/debian.ts';
import { type Progress, step } from '../progress.ts';
import { writeLayout } from './layout.ts';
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

/** Builds an image, and returns a directory that holds it as an OCI image layout. */
export async function buildImage(recipe: Recipe, progress: Progress): Promise<string> {
  const layers = await Promise.all(
    recipe.layers.map(async (layer) => {
      const directory = await buildLayer(layer, progress);
      return { tar: join(directory, 'layer.tar'), digest: await readFile(join(directory, 'digest'), 'utf8') };
    }),
  );
  const built = { name: recipe.name, config: recipe.config, layers };
  const image = await cached(`image-${recipe.name}`, built, (directory) => writeLayout(directory, built));
  if (recipe.layers.some((layer) => layer.files)) await retireOthers(image);
  return image;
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
