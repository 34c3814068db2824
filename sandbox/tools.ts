// The pinned programs that tests and the sandbox run, and where each comes from.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type CondaPackages, installConda } from './conda.ts';
import { unpackDebian } from './host/debian.ts';
import { type Progress, silent } from './progress.ts';

const kubernetesVersion = '1.34.3';

const kubernetes: CondaPackages = {
  name: 'kubernetes',
  packages: [
    ...['server', 'node', 'client'].map((part) => `kubernetes-${part}=${kubernetesVersion}`),
    'etcd=3.4.16',
  ],
};
const coredns: CondaPackages = { name: 'coredns', packages: ['coredns=1.8.4'] };
export const jdk: CondaPackages = { name: 'jdk', packages: ['openjdk=17.0.18'] };
export const nodejs: CondaPackages = { name: 'nodejs', packages: ['nodejs=24.16.0'] };
export const seaweedfs: CondaPackages = { name: 'seaweedfs', packages: ['seaweedfs=4.18'] };
const maven: CondaPackages = { name: 'maven', packages: ['maven=3.9.16', ...jdk.packages] };
const go: CondaPackages = { name: 'go', packages: ['go-nocgo=1.26.3'] };
const oras: CondaPackages = { name: 'oras', packages: ['oras=1.2.3'] };
const lua: CondaPackages = { name: 'lua', packages: ['lua=5.1.5'] };
const helm: CondaPackages = { name: 'helm', packages: ['kubernetes-helm=4.2.0'] };
export const helm3: CondaPackages = { name: 'helm3', packages: ['kubernetes-helm=3.19.0'] };

const sources = {
  etcd: kubernetes,
  kubectl: kubernetes,
  'kube-apiserver': kubernetes,
  'kube-controller-manager': kubernetes,
  'kube-scheduler': kubernetes,
  kubelet: kubernetes,
  'kube-proxy': kubernetes,
  coredns,
  java: jdk,
  javac: jdk,
  jar: jdk,
  node: nodejs,
  npm: nodejs,
  go,
  mvn: maven,
  oras,
  helm,
  weed: seaweedfs,
  lua,
} satisfies Record<string, CondaPackages>;

type Tool = keyof typeof sources;

/** The path of a pinned program, which is installed on first use. */
export async function toolPath(name: Tool, progress: Progress = silent): Promise<string> {
  return join(await installConda(sources[name], progress), 'bin', name);
}

/** From Debian, since conda-forge's Prometheus comes without it. Later releases give it a package of its own. */
export async function promtoolPath(progress: Progress = silent): Promise<string> {
  const pathIn = async (name: string): Promise<string> =>
    join(await unpackDebian(`debian-${name}`, [name], progress), 'usr/bin/promtool');
  const bundled = await pathIn('prometheus');
  return existsSync(bundled) ? bundled : pathIn('promtool');
}

/** The paths of several programs, by name. */
export async function installTools<Name extends Tool>(
  names: readonly Name[],
  progress: Progress = silent,
): Promise<Record<Name, string>> {
  const paths = await Promise.all(names.map(async (name) => [name, await toolPath(name, progress)]));
  return Object.fromEntries(paths) as Record<Name, string>;
}
