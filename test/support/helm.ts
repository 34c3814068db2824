// Runs Helm on the chart.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments } from 'yaml';
import { run } from '../../sandbox/command.ts';
import { installConda } from '../../sandbox/conda.ts';
import { silent } from '../../sandbox/progress.ts';
import { helm3, toolPath } from '../../sandbox/tools.ts';

export const CHART = fileURLToPath(new URL('../../charts/spillway', import.meta.url));
export const ALL_ENGINES = { flink: true, kafka: true, spark: true };

interface HelmOptions {
  values?: object;
  major?: 3 | 4;
}

/** Runs the pinned Helm. Leave out the kubeconfig only for `lint` and `template`, which connect to nothing. */
export async function helm(kubeconfig: string | undefined, args: string[], options: HelmOptions = {}) {
  const { values, major = 4 } = options;
  const program = major === 4 ? await toolPath('helm') : join(await installConda(helm3, silent), 'bin/helm');
  return run(program, [...args, ...(values ? ['--values', '-'] : [])], {
    input: values && JSON.stringify(values),
    env: { KUBECONFIG: kubeconfig ?? '/dev/null' },
    timeoutMs: 330_000,
  });
}

/** Installs or upgrades the release `spillway`. */
export function installChart(
  kubeconfig: string,
  values: object,
  { namespace = 'spillway', flags = [], major }: HelmOptions & { namespace?: string; flags?: string[] } = {},
) {
  const args = ['upgrade', '--install', 'spillway', CHART, '--namespace', namespace, '--create-namespace'];
  return helm(kubeconfig, [...args, ...flags], { values, major });
}

/** The objects of the release `spillway`, by default without its CRDs. */
export async function render(values: object, namespace = 'spillway', flags: string[] = []): Promise<any[]> {
  const args = ['template', 'spillway', CHART, '--namespace', namespace, ...flags];
  const text = await helm(undefined, args, { values: { crds: { install: false }, ...values } });
  // Parsed as Kubernetes does, for which `yes` and `no` are booleans.
  return parseAllDocuments(text, { version: '1.1' }).map((document) => document.toJS());
}

export const podOf = (objects: any[]) => objects.find(({ kind }) => kind === 'Deployment').spec.template;
export const argumentsOf = (objects: any[]): string[] => podOf(objects).spec.containers[0].args;
