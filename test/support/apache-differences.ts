// Compares what Apache's operator and Spillway make of one manifest, against the manual's list of differences.
import { readFileSync } from 'node:fs';

/** By place, such as `config: rest.port` or `jobmanager: spec.containers[flink-main-container].image`. */
export type Facts = Record<string, string>;

/** Lists count by their items' names where they have them, since their order means nothing to Kubernetes. */
function leavesOf(value: any, path: string): [string, string][] {
  if (typeof value !== 'object' || /\.(args|command)$/.test(path)) return [[path, JSON.stringify(value)]];
  const entries = Object.entries<any>(value).flatMap(([key, member]) => {
    const name = member?.mountPath ?? member?.name ?? member?.key ?? key;
    return leavesOf(member, Array.isArray(value) ? `${path}[${name}]` : `${path}.${key}`);
  });
  return entries.length > 0 ? entries : [[path, '{}']];
}

/** `config` is the JobManager's own account. `objects` are the cluster's pods, Services and Ingress. */
export function factsOf(config: { key: string; value: string }[], objects: any[]): Facts {
  const leaves = objects.flatMap(({ kind, metadata: { name, labels, annotations = {} }, spec }) => {
    // Kubernetes chooses these.
    const { clusterIP, clusterIPs, ...chosen } = spec;
    const { 'pod-template-hash': hash, ...own } = labels ?? {};
    const isHeadless = clusterIP === 'None' || undefined;
    const whole = JSON.stringify({ labels: own, annotations, ...chosen, isHeadless });
    const subject = kind === 'Pod' ? labels.component : `${kind} ${name}`;
    return leavesOf(JSON.parse(whole.replaceAll(/kube-api-access-\w+/g, 'kube-api-access')), '')
      .filter(([, value]) => value !== '{}')
      .map(([path, value]) => [`${subject}: ${path.slice(1)}`, value]);
  });
  // Each JobManager picks these for itself.
  const settings = config.filter(({ key }) => key !== 'web.tmpdir' && key !== 'rest.address');
  return Object.fromEntries([...settings.map(({ key, value }) => [`config: ${key}`, value]), ...leaves]);
}

/** The names in the first column of the manual's table. `*` stands for any text, and a field covers its members. */
function listedDifferences(): RegExp[] {
  const page = readFileSync(new URL('../../docs/flink-adoption.md', import.meta.url), 'utf8');
  const rows = /^## What differs after the next launch$(.*?)^## /ms.exec(page)![1].match(/^\|[^|]*/gm) ?? [];
  return rows
    .flatMap((cell) => [...cell.matchAll(/`(.+?)`/g)])
    .map(([, name]) => name.replaceAll(/[$.[\]]/g, '\\$&').replaceAll('*', '.*'))
    .map((name) => new RegExp(`(: |\\]\\.)${name}($|[.[])`));
}

/** Each place that differs and that the manual does not name, with both values. */
export function unlistedDifferences(apache: Facts, spillway: Facts): string[] {
  const patterns = listedDifferences();
  return Object.keys({ ...apache, ...spillway })
    .filter((place) => apache[place] !== spillway[place] && !patterns.some((pattern) => pattern.test(place)))
    .map((place) => `${place}: ${apache[place]} -> ${spillway[place]}`);
}
