// The sandbox as tests and the demo use it: real single-node Kubernetes clusters in Linux namespaces.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { installHostPackages, unpackedDebianFiles } from './host/debian.ts';
import { type SandboxProcess, startSandboxProcess } from './host/sandbox-process.ts';
import { whyNoSandbox } from './host/requirements.ts';
import { recipeFor } from './images/catalog.ts';
import { buildImage, type Recipe } from './images/image.ts';
import { importImage } from './images/layout.ts';
import { pauseImage } from './images/pause.ts';
import {
  containerdSocket,
  hostKubeconfig,
  nodeTools,
  outletSocket,
  sharedDirectory,
  type Fault,
  type Programs,
} from './inside/protocol.ts';
import { relay } from './inside/relay.ts';
import { type Progress, silent, step } from './progress.ts';
import { installTools } from './tools.ts';

export { whyNoSandbox };

export interface Cluster {
  name: string;
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  /** Holds each ReadWriteMany claim, as `<namespace>/<name>`. */
  sharedDirectory: string;
  /** A server that listens here gets what this cluster's pods send to the outlet. */
  outletSocket: string;
  /**
   * Lets this cluster's pods reach a port of the host's loopback, through a port of the outlet: the one address
   * outside the clusters that pods can dial. Returns a function that closes it.
   */
  expose(port: number, outletPort?: number): Promise<() => void>;
  loadImage(image: string | Recipe): Promise<void>;
  inflict(fault: Fault): Promise<void>;
}

export interface Sandbox {
  clusters: Cluster[];
  stop(): Promise<void>;
}

interface SandboxOptions {
  clusters?: number;
  images?: string[];
  progress?: Progress;
}

const maxClusters = 9;

/** Starts real single-node clusters. They end with `stop`, or with this process, however it ends. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const { clusters: count = 1, images = [], progress = silent } = options;
  if (!Number.isInteger(count) || count < 1 || count > maxClusters) {
    throw new Error(`A sandbox holds from 1 to ${maxClusters} clusters.`);
  }
  const recipes = [pauseImage, ...images.map(recipeFor)];
  const problem = whyNoSandbox();
  if (problem) throw new Error(problem);

  await installHostPackages(progress);
  const [programs] = await Promise.all([
    installPrograms(progress),
    ...recipes.map((recipe) => buildImage(recipe, progress)),
  ]);

  const sandboxProcess = startSandboxProcess();
  try {
    const clusters = await Promise.all(
      Array.from({ length: count }, (_, index) =>
        startCluster(sandboxProcess, index + 1, { programs, recipes, progress }),
      ),
    );
    return { clusters, stop: () => sandboxProcess.stop() };
  } catch (error) {
    await sandboxProcess.stop();
    throw error;
  }
}

/** The cluster that `SPILLWAY_KUBECONFIG` names, which pulls its own images, or else a new sandbox. */
export async function openCluster(
  options: Omit<SandboxOptions, 'clusters'> = {},
): Promise<{ kubeconfig: string; stop(): Promise<void> }> {
  const existing = process.env.SPILLWAY_KUBECONFIG;
  if (existing) {
    // Not every shell expands a tilde in `make demo SPILLWAY_KUBECONFIG=~/…`.
    const kubeconfig = resolve(existing.replace(/^~(?=\/)/, homedir()));
    if (!existsSync(kubeconfig))
      throw new Error(`SPILLWAY_KUBECONFIG names ${kubeconfig}, which does not exist.`);
    options.progress?.(`Using the cluster in ${kubeconfig}`);
    return { kubeconfig, stop: () => Promise.resolve() };
  }
  const sandbox = await startSandbox({ ...options, clusters: 1 });
  const [{ kubeconfig }] = sandbox.clusters as [Cluster];
  return { kubeconfig, stop: () => sandbox.stop() };
}

async function installPrograms(progress: Progress): Promise<Programs> {
  const [tools, debian] = await Promise.all([
    installTools(nodeTools, progress),
    unpackedDebianFiles(progress),
  ]);
  return {
    ...tools,
    containerd: join(debian, 'usr/bin/containerd'),
    ctr: join(debian, 'usr/bin/ctr'),
    cniPlugins: join(debian, 'usr/lib/cni'),
    kubeRouter: process.env.SPILLWAY_KUBE_ROUTER,
  };
}

async function startCluster(
  sandboxProcess: SandboxProcess,
  number: number,
  { programs, recipes, progress }: { programs: Programs; recipes: Recipe[]; progress: Progress },
): Promise<Cluster> {
  const { name, directory } = await step(progress, `Starting Kubernetes in cluster${number}`, () =>
    sandboxProcess.startCluster(number, programs),
  );
  const loaded = new Set<string>();
  const load = async (recipe: Recipe): Promise<void> => {
    if (loaded.has(recipe.name)) return;
    const image = await buildImage(recipe, progress);
    await step(progress, `Loading ${recipe.name} into ${name}`, () =>
      importImage(image, programs.ctr, containerdSocket(directory)),
    );
    loaded.add(recipe.name);
  };
  for (const recipe of recipes) await load(recipe);
  return {
    name,
    kubeconfig: hostKubeconfig(directory),
    sharedDirectory: sharedDirectory(directory),
    outletSocket: outletSocket(directory),
    async expose(port, outletPort = port) {
      await sandboxProcess.openOutlet(outletPort);
      const listener = createServer().listen(outletSocket(directory, outletPort)).unref();
      relay(listener, () => ({ host: '127.0.0.1', port }));
      await once(listener, 'listening');
      return () => void listener.close();
    },
    loadImage: async (image) => load(typeof image === 'string' ? recipeFor(image) : image),
    inflict: (fault) => sandboxProcess.inflict(name, fault),
  };
}
